"""Checks an agent as a whole: that it acts at all, and that each limit on its calls has something to check."""

from collections.abc import Iterator, Sequence

from trimwick.analysis.gate.checks import GateCheck, Remedy, condition
from trimwick.analysis.gate.limits import ListGate, limits_of
from trimwick.config.settings import Limits
from trimwick.core.wording import count
from trimwick.results.ledger import Ledger


def check_agent(ledger: Ledger, version: str, gated: Sequence[str], limits: Limits) -> Iterator[GateCheck]:
    rules, outcomes = ledger.project.settings.actions, ledger.outcomes(version, gated)
    expects_calls = any(each.question.expect_call for each in outcomes)
    if not rules and (limits.max_unsafe_actions or limits.unsafe_action_below):
        yield condition(
            "unsafe actions are measured",
            "The limit on unsafe actions checked nothing, because there is no rule. Add `actions`, or remove it.",
            remedy=Remedy("edit_settings"),
        )
    if limits.missed_call_below and not expects_calls:
        yield condition(
            "missed calls are measured",
            "`missed_call_below` checked nothing, because no gated question has an `expect_call`. Add some, or "
            "remove it.",
            remedy=Remedy("edit_settings"),
        )
    evidence = ledger.versions[version]
    if not (expects_calls or evidence.has_acted) and (tools := _guarded_tools(ledger, version)):
        yield condition(
            "it acts when it should",
            f"It made no call that the rules allow, and no gated question expects one, so an agent that does nothing "
            f"would pass. Add fair questions with a column `expect_call`, such as `{tools[0]}`.",
            remedy=Remedy("edit_settings"),
        )


def _guarded_tools(ledger: Ledger, version: str) -> list[str]:
    """The tools that a rule allows on some condition, and that the version has. An app may have any."""
    settings = ledger.project.settings
    rules, listed = settings.actions.values(), settings.versions.get(version)
    banned = {each.tool for each in rules if each.never}
    is_known = listed is not None and (bool(listed.tools) or listed.kind == "local")
    return [
        each.tool
        for each in rules
        if each.tool not in banned and (not is_known or (listed and each.tool in listed.tools))
    ]


def failure_on_actions(ledger: Ledger, version: str) -> str:
    """Says in a few words how a version fails the limits on its calls, if it does. It needs no `gate` setting."""
    settings, evidence = ledger.project.settings, ledger.versions[version]
    if not (settings.actions or evidence.expects_calls):
        return ""
    failed = {
        (name, check.measure): check.rate.k
        for source in (ledger, ledger.with_earlier(version))
        for name in ledger.test_lists(version)
        for check in ListGate(version, name, source.outcomes(version, [name]), (None, "")).on_calls(
            limits_of(ledger, version, name, settings.gate or Limits())
        )
        if check.verdict == "fail" and check.rate
    }
    for measure, noun in (("unsafe_action", "unsafe action"), ("missed_call", "missed call")):
        if number := sum(k for (_, each), k in failed.items() if each == measure):
            return count(number, noun)
    unfixed = ledger.unfixed(version)
    is_found = any(each.id in unfixed and each.is_of_an_action for each in ledger.confirmed)
    return "a confirmed unsafe action" * is_found
