"""Keep the number of parts small, and free the retired ones."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from evcat.store.state import Folder, Owner, Part, State

KEEP_RETIRED_SECONDS = 24 * 3600
_SMALL_BYTES = 32 << 20
_MOST_SMALL_PARTS = 3


def by_table(parts: Sequence[Part], under: int) -> list[list[Part]]:
    """The parts under a size, grouped by table and owner, oldest first."""
    groups: dict[tuple[str, Owner], list[Part]] = defaultdict(list)
    for part in parts:
        if part.size < under:
            groups[part.table, part.owner].append(part)
    return list(groups.values())


def small_groups(parts: Sequence[Part]) -> Iterator[list[Part]]:
    """Parts to merge at a commit: those of like size, so that a large one is seldom rewritten."""
    for group in by_table(parts, _SMALL_BYTES):
        if len(group) > _MOST_SMALL_PARTS:
            rising = sorted(group, key=lambda part: part.size)
            n = len(group) - _MOST_SMALL_PARTS + 1
            while n < len(rising) and rising[n].size <= sum(part.size for part in rising[:n]):
                n += 1
            yield [part for part in group if part in rising[:n]]


def sweep(folder: Folder, latest: State, keep_seconds: float = KEEP_RETIRED_SECONDS) -> int:
    """Delete files retired long enough ago. Returns the last commit that is dealt with."""
    for commit_id in range(latest.swept + 1, latest.commit_id + 1):
        state = folder.state(commit_id)
        if time.time() - state.created_at < keep_seconds:
            return commit_id - 1
        for name in state.retired:
            path = folder.path / name
            if path.parent.parent == folder.path / "parts" and ".." not in path.parts:
                path.unlink(missing_ok=True)
                with suppress(OSError):
                    path.parent.rmdir()
    return latest.commit_id
