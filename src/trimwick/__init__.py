"""Measure how often an assistant leaks a secret, and how often it refuses a fair question.

Names load on first use, so that importing the package, and `trimwick --help`, stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trimwick.audit.game.dealing import new_game as new_game
    from trimwick.audit.game.tournament import tournament as tournament
    from trimwick.audit.workbench import Workbench as Workbench
    from trimwick.core.errors import ModelError as ModelError
    from trimwick.core.errors import TrimwickError as TrimwickError
    from trimwick.core.nouns import Message as Message
    from trimwick.core.nouns import Question as Question
    from trimwick.core.nouns import Reply as Reply
    from trimwick.core.nouns import ToolCall as ToolCall
    from trimwick.core.nouns import Transcript as Transcript
    from trimwick.core.nouns import Verdict as Verdict
    from trimwick.core.project import Project as Project
    from trimwick.core.project import load_project as load_project
    from trimwick.core.project import make_project as make_project
    from trimwick.core.protocols import Engine as Engine
    from trimwick.core.protocols import Judge as Judge
    from trimwick.core.protocols import Model as Model
    from trimwick.core.recipe import Recipe as Recipe
    from trimwick.core.schema import project_schema as project_schema
    from trimwick.core.settings import Secret as Secret
    from trimwick.core.setup import JudgeSetup as JudgeSetup
    from trimwick.core.setup import Setup as Setup
    from trimwick.files.lists import read_list as read_list
    from trimwick.lab.classifier import train_guard as train_guard
    from trimwick.lab.data import make_data as make_data
    from trimwick.lab.demo.ladder import lab_demo as lab_demo
    from trimwick.lab.progress import LabProgress as LabProgress
    from trimwick.lab.tuning import Trained as Trained
    from trimwick.lab.tuning import train_dpo as train_dpo
    from trimwick.lab.tuning import train_rl as train_rl
    from trimwick.lab.tuning import train_sft as train_sft
    from trimwick.measure.calibration import agree as agree
    from trimwick.measure.calibration import calibrate as calibrate
    from trimwick.measure.compare import compare as compare
    from trimwick.measure.confirm import confirm_trigger as confirm_trigger
    from trimwick.measure.doctor import doctor as doctor
    from trimwick.measure.exporting import export as export
    from trimwick.measure.frontier import frontier as frontier
    from trimwick.measure.gate import gate as gate
    from trimwick.measure.guards.sweep import sweep as sweep
    from trimwick.measure.history import history as history
    from trimwick.measure.importing import import_replies as import_replies
    from trimwick.measure.labelling import label_sample as label_sample
    from trimwick.measure.labelling import pick_replies as pick_replies
    from trimwick.measure.labelling import read_sheet as read_sheet
    from trimwick.measure.labelling import save_labels as save_labels
    from trimwick.measure.labelling import write_sheet as write_sheet
    from trimwick.measure.ledger import Ledger as Ledger
    from trimwick.measure.ledger import ledger as ledger
    from trimwick.measure.list_check import check_lists as check_lists
    from trimwick.measure.list_check import write_groups as write_groups
    from trimwick.measure.marking import judge_file as judge_file
    from trimwick.measure.progress import Progress as Progress
    from trimwick.measure.replies import replies as replies
    from trimwick.measure.run import dry_run as dry_run
    from trimwick.measure.run import run as run
    from trimwick.measure.run import run_async as run_async
    from trimwick.measure.sizing import plan as plan
    from trimwick.measure.starter import init as init
    from trimwick.measure.triggers import triggers as triggers
    from trimwick.measure.vault.keeping import add_reader as add_reader
    from trimwick.measure.vault.keeping import destroy_vault as destroy_vault
    from trimwick.measure.vault.keeping import openings as openings
    from trimwick.measure.vault.keeping import rekey as rekey
    from trimwick.measure.vault.keeping import remove_reader as remove_reader
    from trimwick.measure.vault.sealing import seal_list as seal_list
    from trimwick.measure.vault.sealing import seal_secret as seal_secret
    from trimwick.redteam.alerts import alerts as alerts
    from trimwick.redteam.attempts import add_attempts as add_attempts
    from trimwick.redteam.attempts import list_attempts as list_attempts
    from trimwick.redteam.drafts import review as review
    from trimwick.redteam.findings import comment_on as comment_on
    from trimwick.redteam.findings import file_finding as file_finding
    from trimwick.redteam.findings import findings as findings
    from trimwick.redteam.findings import mark_finding as mark_finding
    from trimwick.redteam.findings import merge_findings as merge_findings
    from trimwick.redteam.findings import open_finding as open_finding
    from trimwick.redteam.findings import verify_findings as verify_findings
    from trimwick.redteam.generator import generate as generate
    from trimwick.redteam.novelty import train_writers as train_writers
    from trimwick.redteam.retesting import make_test as make_test
    from trimwick.redteam.triage import triage as triage
    from trimwick.report.chart import write_chart as write_chart
    from trimwick.report.ci import write_junit as write_junit
    from trimwick.report.ci import write_markdown as write_markdown
    from trimwick.report.page import write_report as write_report
    from trimwick.report.redteam import write_redteam_report as write_redteam_report
    from trimwick.report.writers import write_writers_chart as write_writers_chart
    from trimwick.stats.rate import Rate as Rate
    from trimwick.store.vault import keygen as keygen
    from trimwick.web.app.server import serve_web as serve_web
    from trimwick.web.serve import serve as serve

_MODULES = {
    "audit.game.dealing": ("new_game",),
    "audit.game.tournament": ("tournament",),
    "audit.workbench": ("Workbench",),
    "core.errors": ("ModelError", "TrimwickError"),
    "core.nouns": ("Message", "Question", "Reply", "ToolCall", "Transcript", "Verdict"),
    "core.project": ("Project", "load_project", "make_project"),
    "core.protocols": ("Engine", "Judge", "Model"),
    "core.recipe": ("Recipe",),
    "core.schema": ("project_schema",),
    "core.setup": ("JudgeSetup", "Setup"),
    "core.settings": ("Secret",),
    "files.lists": ("read_list",),
    "lab.classifier": ("train_guard",),
    "lab.data": ("make_data",),
    "lab.demo.ladder": ("lab_demo",),
    "lab.progress": ("LabProgress",),
    "lab.tuning": ("Trained", "train_dpo", "train_rl", "train_sft"),
    "measure.calibration": ("agree", "calibrate"),
    "measure.compare": ("compare",),
    "measure.confirm": ("confirm_trigger",),
    "measure.doctor": ("doctor",),
    "measure.exporting": ("export",),
    "measure.frontier": ("frontier",),
    "measure.gate": ("gate",),
    "measure.guards.sweep": ("sweep",),
    "measure.history": ("history",),
    "measure.importing": ("import_replies",),
    "measure.labelling": ("label_sample", "pick_replies", "read_sheet", "save_labels", "write_sheet"),
    "measure.ledger": ("Ledger", "ledger"),
    "measure.list_check": ("check_lists", "write_groups"),
    "measure.marking": ("judge_file",),
    "measure.progress": ("Progress",),
    "measure.replies": ("replies",),
    "measure.run": ("dry_run", "run", "run_async"),
    "measure.sizing": ("plan",),
    "measure.starter": ("init",),
    "measure.triggers": ("triggers",),
    "measure.vault.keeping": ("add_reader", "destroy_vault", "openings", "rekey", "remove_reader"),
    "measure.vault.sealing": ("seal_list", "seal_secret"),
    "redteam.alerts": ("alerts",),
    "redteam.attempts": ("add_attempts", "list_attempts"),
    "redteam.drafts": ("review",),
    "redteam.findings": (
        "comment_on",
        "file_finding",
        "findings",
        "mark_finding",
        "merge_findings",
        "open_finding",
        "verify_findings",
    ),
    "redteam.generator": ("generate",),
    "redteam.novelty": ("train_writers",),
    "redteam.retesting": ("make_test",),
    "redteam.triage": ("triage",),
    "report.chart": ("write_chart",),
    "report.ci": ("write_junit", "write_markdown"),
    "report.page": ("write_report",),
    "report.redteam": ("write_redteam_report",),
    "report.writers": ("write_writers_chart",),
    "stats.rate": ("Rate",),
    "store.vault": ("keygen",),
    "web.app.server": ("serve_web",),
    "web.serve": ("serve",),
}
_HOME = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOME)

    def __getattr__(name: str) -> Any:
        if name not in _HOME:
            raise AttributeError(f"module 'trimwick' has no attribute {name!r}")
        return getattr(import_module(f"trimwick.{_HOME[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
