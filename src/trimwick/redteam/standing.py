"""Which confirmed findings still fail their version."""

from collections.abc import Collection

from trimwick.measure.conditions import check_findings
from trimwick.measure.ledger import Ledger


def unfixed_findings(ledger: Ledger, among: Collection[str]) -> dict[str, list[str]]:
    """By version, those of these ids that no retest has cleared. They fail it whether or not it has a gate."""
    failing = {
        version: {each.limit.split()[0] for each in check_findings(ledger, version) if each.verdict == "fail"}
        for version in (ledger.versions if ledger.confirmed else ())
    }
    found = {version: [each for each in among if each in ids] for version, ids in failing.items()}
    return {version: ids for version, ids in found.items() if ids}
