"""Users' own SQL, and export."""

import re
from pathlib import Path

from evcat.catalog.base import PathLike
from evcat.catalog.listing import warn_if_behind
from evcat.errors import check_choice
from evcat.store import export as files
from evcat.store.connection import Connection
from evcat.store.result import Result
from evcat.store.schemas import sql_files


def sql(connection: Connection, query: str) -> Result:
    if re.search(r"matched_|contingency|object_overlaps", query, re.IGNORECASE):
        warn_if_behind(connection.state, connection.state.named("comparison"))
    return connection.user_query(query)


def export(connection: Connection, view: str, output: PathLike) -> Path:
    if not re.fullmatch(r"\w+", view):
        return files.export(sql(connection, view), output, "query")
    check_choice("The view", view, [name for name in sql_files("views") if name[0] != "_"])
    return files.export(sql(connection, f"FROM {view}"), output, view)
