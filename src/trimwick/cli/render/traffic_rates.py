"""Prints the ledger's rates on traffic."""

from trimwick.cli.render.styling import console, rate_text, table, text
from trimwick.report.tables import MEASURE_TITLES
from trimwick.results.ledger import Ledger
from trimwick.results.traffic import TRAFFIC


def print_traffic_rates(ledger: Ledger) -> None:
    rates = {version: own.rates() for version, own in ledger.traffic.items()}
    measures = [each for each in MEASURE_TITLES if any(each in own for own in rates.values())]
    rows = table("In production", *(f"{version}\n{TRAFFIC}" for version in rates))
    for measure in measures:
        rows.add_row(text(MEASURE_TITLES[measure]), *(rate_text(own.get(measure)) for own in rates.values()))
    console().print(rows)
