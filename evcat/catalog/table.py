"""The query behind `evcat table`. The counting itself is in `sql/`."""

from collections.abc import Sequence

from evcat.catalog.listing import warn_if_behind
from evcat.errors import InputError, check_choice
from evcat.store.connection import Connection, literal
from evcat.store.result import Result
from evcat.store.state import Owner

_COMMON_KEYS = ["season", "season_year", "month", "year", "init_time", "member"]
_KEYS = {
    "event": [*_COMMON_KEYS, "onset_lead_hours"],
    "object": [*_COMMON_KEYS, "lead_hours", "lead"],
    "cell": [*_COMMON_KEYS, "lead_hours", "lead"],
}


def check_table(*, by: str | Sequence[str] = (), per: str = "event") -> list[str]:
    """Refuse bad options before any work. Returns the keys."""
    check_choice("--per", per, _KEYS)
    keys = [key.strip() for key in (by.split(",") if isinstance(by, str) else by) if key.strip()]
    for key in keys:
        if per == "event" and key in ("lead", "lead_hours"):
            raise InputError(
                f"An event spans many leads, so events cannot be sliced by {key}. Use --per "
                "object, or --by onset_lead_hours."
            )
        check_choice("--by", key, _KEYS[per])
    return list(dict.fromkeys(keys))


def table(
    connection: Connection,
    comparison: str | None = None,
    *,
    by: str | Sequence[str] = (),
    per: str = "event",
) -> Result:
    keys, held = check_table(by=by, per=per), connection.state.named("comparison")
    if comparison is not None and comparison not in held:
        raise connection.state.missing(Owner("comparison", comparison))
    if not held:
        raise InputError("The catalog has no comparison yet. Make one with evcat match.")
    warn_if_behind(connection.state, held if comparison is None else [comparison])
    where = "" if comparison is None else f"WHERE comparison = {literal(comparison)}"
    result = connection.query(f"FROM contingency({literal(keys)}, {literal(per)}) {where}")
    result.title = f"Counts of {per}s" + (f" by {', '.join(keys)}" if keys else "")
    return result
