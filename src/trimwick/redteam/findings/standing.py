"""Which confirmed findings still fail their version."""

from collections.abc import Collection

from trimwick.results.ledger import Ledger


def unfixed_findings(ledger: Ledger, among: Collection[str]) -> dict[str, list[str]]:
    """By version, those of these ids that no retest has cleared. They fail it whether or not it has a gate."""
    found = {
        version: [each for each in ledger.unfixed(version) if each in among] for version in ledger.versions
    }
    return {version: ids for version, ids in found.items() if ids}
