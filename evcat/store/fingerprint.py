"""Tell whether a source has changed, without reading it."""

import os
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
