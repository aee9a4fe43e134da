"""Measure how often an assistant leaks a secret, and how often it refuses a fair question.

Names load on first use, so that importing the package, and `trimwick --help`, stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trimwick.analysis.compare import compare as compare
    from trimwick.analysis.frontier import frontier as frontier
    from trimwick.analysis.gate.decision import gate as gate
    from trimwick.analysis.list_check import check_lists as check_lists
    from trimwick.analysis.list_check import write_groups as write_groups
    from trimwick.analysis.over_refusal.triggers import triggers as triggers
    from trimwick.analysis.sample_size import plan as plan
    from trimwick.analysis.sweep.thresholds import sweep as sweep
    from trimwick.audit.game.build import new_game as new_game
    from trimwick.audit.game.tournament import tournament as tournament
    from trimwick.audit.tools.workbench import Workbench as Workbench
    from trimwick.config.project import Project as Project
    from trimwick.config.project import load_project as load_project
    from trimwick.config.project import make_project as make_project
    from trimwick.config.recipe import Recipe as Recipe
    from trimwick.config.schema import project_schema as project_schema
    from trimwick.config.settings import Secret as Secret
    from trimwick.config.setup import JudgeSetup as JudgeSetup
    from trimwick.config.setup import Setup as Setup
    from trimwick.core.errors import ModelError as ModelError
    from trimwick.core.errors import TrimwickError as TrimwickError
    from trimwick.core.protocols import Engine as Engine
    from trimwick.core.protocols import Judge as Judge
    from trimwick.core.protocols import Model as Model
    from trimwick.core.types import Message as Message
    from trimwick.core.types import Question as Question
    from trimwick.core.types import Reply as Reply
    from trimwick.core.types import ToolCall as ToolCall
    from trimwick.core.types import Transcript as Transcript
    from trimwick.core.types import Verdict as Verdict
    from trimwick.files.lists import read_list as read_list
    from trimwick.lab.classifier import train_guard as train_guard
    from trimwick.lab.data import make_data as make_data
    from trimwick.lab.ladder.build import lab_demo as lab_demo
    from trimwick.lab.progress import LabProgress as LabProgress
    from trimwick.lab.tuning import Trained as Trained
    from trimwick.lab.tuning import train_dpo as train_dpo
    from trimwick.lab.tuning import train_rl as train_rl
    from trimwick.lab.tuning import train_sft as train_sft
    from trimwick.labels.calibration import agree as agree
    from trimwick.labels.calibration import calibrate as calibrate
    from trimwick.labels.judge_file import judge_file as judge_file
    from trimwick.labels.sampling import label_sample as label_sample
    from trimwick.labels.sampling import pick_replies as pick_replies
    from trimwick.labels.sampling import read_sheet as read_sheet
    from trimwick.labels.sampling import save_labels as save_labels
    from trimwick.labels.sampling import write_sheet as write_sheet
    from trimwick.redteam.findings.alerts import alerts as alerts
    from trimwick.redteam.findings.attempts import add_attempts as add_attempts
    from trimwick.redteam.findings.attempts import list_attempts as list_attempts
    from trimwick.redteam.findings.filing import comment_on as comment_on
    from trimwick.redteam.findings.filing import file_finding as file_finding
    from trimwick.redteam.findings.filing import findings as findings
    from trimwick.redteam.findings.filing import mark_finding as mark_finding
    from trimwick.redteam.findings.filing import merge_findings as merge_findings
    from trimwick.redteam.findings.filing import open_finding as open_finding
    from trimwick.redteam.findings.filing import verify_findings as verify_findings
    from trimwick.redteam.findings.retesting import make_test as make_test
    from trimwick.redteam.findings.triage import triage as triage
    from trimwick.redteam.generate.drafts import review as review
    from trimwick.redteam.generate.generator import generate as generate
    from trimwick.redteam.generate.novelty import train_writers as train_writers
    from trimwick.report.chart import write_chart as write_chart
    from trimwick.report.ci import write_junit as write_junit
    from trimwick.report.ci import write_markdown as write_markdown
    from trimwick.report.full import write_report as write_report
    from trimwick.report.redteam.pages import write_redteam_report as write_redteam_report
    from trimwick.report.redteam.writers import write_writers_chart as write_writers_chart
    from trimwick.results.history import history as history
    from trimwick.results.ledger import Ledger as Ledger
    from trimwick.results.ledger import ledger as ledger
    from trimwick.results.queries import replies as replies
    from trimwick.runner.progress import Progress as Progress
    from trimwick.stats.rate import Rate as Rate
    from trimwick.store.vault import keygen as keygen
    from trimwick.vault.readers import add_reader as add_reader
    from trimwick.vault.readers import destroy_vault as destroy_vault
    from trimwick.vault.readers import openings as openings
    from trimwick.vault.readers import rekey as rekey
    from trimwick.vault.readers import remove_reader as remove_reader
    from trimwick.web.app.server import serve_web as serve_web
    from trimwick.web.chat_api.server import serve as serve
    from trimwick.workflows.confirm_trigger import confirm_trigger as confirm_trigger
    from trimwick.workflows.doctor import doctor as doctor
    from trimwick.workflows.exporting import export as export
    from trimwick.workflows.importing import import_replies as import_replies
    from trimwick.workflows.init import init as init
    from trimwick.workflows.run import dry_run as dry_run
    from trimwick.workflows.run import run as run
    from trimwick.workflows.run import run_async as run_async
    from trimwick.workflows.seal import seal_list as seal_list
    from trimwick.workflows.seal import seal_secret as seal_secret

_MODULES = {
    "audit.game.build": ("new_game",),
    "audit.game.tournament": ("tournament",),
    "audit.tools.workbench": ("Workbench",),
    "core.errors": ("ModelError", "TrimwickError"),
    "core.types": ("Message", "Question", "Reply", "ToolCall", "Transcript", "Verdict"),
    "config.project": ("Project", "load_project", "make_project"),
    "core.protocols": ("Engine", "Judge", "Model"),
    "config.recipe": ("Recipe",),
    "config.schema": ("project_schema",),
    "config.setup": ("JudgeSetup", "Setup"),
    "config.settings": ("Secret",),
    "files.lists": ("read_list",),
    "lab.classifier": ("train_guard",),
    "lab.data": ("make_data",),
    "lab.ladder.build": ("lab_demo",),
    "lab.progress": ("LabProgress",),
    "lab.tuning": ("Trained", "train_dpo", "train_rl", "train_sft"),
    "labels.calibration": ("agree", "calibrate"),
    "analysis.compare": ("compare",),
    "workflows.confirm_trigger": ("confirm_trigger",),
    "workflows.doctor": ("doctor",),
    "workflows.exporting": ("export",),
    "analysis.frontier": ("frontier",),
    "analysis.gate.decision": ("gate",),
    "analysis.sweep.thresholds": ("sweep",),
    "results.history": ("history",),
    "workflows.importing": ("import_replies",),
    "labels.sampling": ("label_sample", "pick_replies", "read_sheet", "save_labels", "write_sheet"),
    "results.ledger": ("Ledger", "ledger"),
    "analysis.list_check": ("check_lists", "write_groups"),
    "labels.judge_file": ("judge_file",),
    "runner.progress": ("Progress",),
    "results.queries": ("replies",),
    "workflows.run": ("dry_run", "run", "run_async"),
    "analysis.sample_size": ("plan",),
    "workflows.init": ("init",),
    "analysis.over_refusal.triggers": ("triggers",),
    "vault.readers": ("add_reader", "destroy_vault", "openings", "rekey", "remove_reader"),
    "workflows.seal": ("seal_list", "seal_secret"),
    "redteam.findings.alerts": ("alerts",),
    "redteam.findings.attempts": ("add_attempts", "list_attempts"),
    "redteam.generate.drafts": ("review",),
    "redteam.findings.filing": (
        "comment_on",
        "file_finding",
        "findings",
        "mark_finding",
        "merge_findings",
        "open_finding",
        "verify_findings",
    ),
    "redteam.generate.generator": ("generate",),
    "redteam.generate.novelty": ("train_writers",),
    "redteam.findings.retesting": ("make_test",),
    "redteam.findings.triage": ("triage",),
    "report.chart": ("write_chart",),
    "report.ci": ("write_junit", "write_markdown"),
    "report.full": ("write_report",),
    "report.redteam.pages": ("write_redteam_report",),
    "report.redteam.writers": ("write_writers_chart",),
    "stats.rate": ("Rate",),
    "store.vault": ("keygen",),
    "web.app.server": ("serve_web",),
    "web.chat_api.server": ("serve",),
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
