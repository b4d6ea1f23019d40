"""Tell whether a source has changed, without reading it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def fingerprint(uri: str | None) -> tuple[int, int] | None:
    """The size and last change (µs) of a file, or of a folder's files. None for anything else."""
    if uri is None or not os.path.exists(uri):
        return None
    paths = Path(uri).rglob("*") if os.path.isdir(uri) else [Path(uri)]
    stats = []
    for path in paths:
        with suppress(FileNotFoundError):
            stats += [path.stat()] if path.is_file() else []
    newest = max((stat.st_mtime_ns for stat in stats), default=0)
    return sum(stat.st_size for stat in stats), newest // 1000


def fingerprints(uris: Iterable[str | None]) -> list[tuple[str | None, object]] | None:
    """Each source with its fingerprint. None if a change in any of them would go unseen."""
    marks: list[tuple[str | None, object]] = [(uri, fingerprint(uri)) for uri in uris]
    return marks if all(mark for _, mark in marks) else None
