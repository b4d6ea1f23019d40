"""The options of a contingency table."""

from evcat.cli.app import option

TABLING = [
    option("by", str, "Slice by season, season_year, month, year, lead_hours, ...", metavar="KEYS"),
    option("per", str, "What to count: event (default), object or cell."),
]
