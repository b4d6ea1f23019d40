"""All-or-nothing changes, for any number of writers and without locks.

with Draft(folder) as draft:
    parts = ...                    # The long work, written with draft.writer().
    draft.commit("detect", apply)  # apply(change) edits the newest state. It may run again.
"""

import copy
import os
import random
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from evcat._version import __version__
from evcat.errors import InputError
from evcat.store.parts import Columns, PartFile, PartWriter, Where, read_parts
from evcat.store.schemas import all_columns
from evcat.store.state import (
    CATALOG,
    EARTH,
    NO_CRS,
    Folder,
    Owner,
    Part,
    Record,
    State,
    write_durably,
)
from evcat.store.upkeep import small_groups, sweep

T = TypeVar("T")


class Snapshot:
    """Reads the stored tables as one state lists them."""

    def __init__(self, folder: Folder, state: State | None = None) -> None:
        self.folder, self.state = folder, state or folder.state()

    def record(self, owner: Owner) -> Record | None:
        return self.state.records.get(owner)

    def require(self, owner: Owner) -> Record:
        record = self.record(owner)
        if record is None:
            raise self.state.missing(owner)
        return record

    def read(
        self, table: str, owner: Owner, columns: Sequence[str], where: Where | None = None
    ) -> pa.Table:
        parts = self.state.parts_of(table, owner)
        return read_parts(self.folder.path, table, parts, columns, where)


class Change(Snapshot):
    """An edit of the newest state, which reads its own writes.

    It is redone if a record that it looked at was changed by another writer first.
    """

    def __init__(self, draft: "Draft", base: State) -> None:
        super().__init__(draft.folder, copy.deepcopy(base))
        self.draft, self.base = draft, base
        self.sources: list[tuple[str, str]] = []  # (collection, uri) of each file read
        self.exclusive = False  # Whether any other commit makes it redo.
        self._seen: set[Owner] = set()

    def record(self, owner: Owner) -> Record | None:
        self._seen.add(owner)
        return super().record(owner)

    def put(self, owner: Owner, record: Record) -> None:
        """Set a record, which gains a lasting `uid`, and a `revision` that rises by one."""
        held = self.record(owner) or {"uid": uuid.uuid4().hex}
        revision = self.next_revision(owner)
        self.state.records[owner] = {**record, "uid": held["uid"], "revision": revision}

    def next_revision(self, owner: Owner) -> int:
        return int((self.record(owner) or {}).get("revision", 0)) + 1

    def drop(self, owner: Owner) -> None:
        """Remove a record and all its rows."""
        self._seen.add(owner)
        self.state.records.pop(owner, None)
        self.state.parts = [part for part in self.state.parts if part.owner != owner]
        if not self.state.named("collection"):
            self.state.crs = None

    def use_crs(self, on_earth: bool) -> None:
        """Declare where new shapes lie."""
        self.state.crs = self.state.check_crs(on_earth)

    def writer(self, table: str, owner: Owner) -> PartWriter:
        """A writer, whose parts count once `add(writer.close())` is called."""
        return self.draft.writer(table, owner, self.state.crs == EARTH)

    def add(self, parts: Iterable[Part]) -> None:
        self.state.parts.extend(parts)

    def insert(self, table: str, owner: Owner, columns: Columns | pa.Table) -> None:
        writer = self.writer(table, owner)
        writer.write(columns)
        self.add(writer.close())

    def delete(self, table: str, owner: Owner, where: Where) -> None:
        """Remove rows, by writing the parts that hold them again."""
        for part in self.state.parts_of(table, owner):
            file = PartFile(self.folder.path, part)
            gone = [where.of(file.read(group, where.columns)) for group in file.groups]
            if any(mask.any() for mask in gone):
                writer = self.writer(table, owner)
                for group, mask in zip(file.groups, gone, strict=True):
                    if not mask.all():
                        writer.write(file.read(group).filter(~mask))
                self.state.parts.remove(part)
                self.add(writer.close())

    def merge(self, parts: Sequence[Part]) -> None:
        """Write parts of one table and owner again as one."""
        writer = self.writer(parts[0].table, parts[0].owner)
        for part in parts:
            file = PartFile(self.folder.path, part)
            for group in file.groups:
                writer.write(file.read(group))
            self.state.parts.remove(part)
        self.add(writer.close())

    def onto(self, latest: State) -> State | None:
        """The same edit made to a later state, or None if they conflict."""
        removed = set(self.base.parts) - set(self.state.parts)
        if latest.commit_id != self.base.commit_id and (
            self.exclusive
            or any(latest.records.get(o) != self.base.records.get(o) for o in self._seen)
            or not removed <= set(latest.parts)
            or latest.crs not in (self.base.crs, self.state.crs)
        ):
            return None
        state = copy.deepcopy(latest)
        for owner in self._seen:
            state.records.pop(owner, None)
            if owner in self.state.records:
                state.records[owner] = self.state.records[owner]
        old = set(self.base.parts)
        state.parts = [part for part in state.parts if part not in removed]
        state.parts += [part for part in self.state.parts if part not in old]
        state.crs = self.state.crs if self.state.crs != self.base.crs else latest.crs
        return state


class Draft:
    """A reserved `parts/N` folder. On leaving, whatever was not committed is removed."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        folder.create()
        for self.number in count(folder.state().next_part):
            with suppress(FileExistsError):
                self.path = folder.path / "parts" / str(self.number)
                self.path.mkdir()
                break
        self._files, self._next_id = count(), self.number << 32
        self._listed: set[str] = set()

    def __enter__(self) -> "Draft":
        return self

    def __exit__(self, *exception: Any) -> None:
        if not self._listed:
            shutil.rmtree(self.path, ignore_errors=True)
            return
        for path in self.path.glob("*.parquet"):
            if f"parts/{self.number}/{path.name}" not in self._listed:
                path.unlink()

    def take_ids(self, n: int) -> np.ndarray:
        """`n` consecutive ids that are unique in the catalog."""
        first, self._next_id = self._next_id, self._next_id + n
        if self._next_id > (self.number + 1) << 32:
            raise InputError("One call can store 4 billion rows. Give fewer frames at a time.")
        return np.arange(first, first + n)

    def writer(self, table: str, owner: Owner, on_earth: bool) -> PartWriter:
        def new_path(table: str) -> str:
            return f"parts/{self.number}/{table.lstrip('_')}-{next(self._files)}.parquet"

        return PartWriter(self.folder.path, new_path, table, owner, EARTH if on_earth else NO_CRS)

    def commit(self, command: str, apply: Callable[[Change], T]) -> T:
        """Publish what `apply` does to the newest state. No edit makes no commit."""
        losses = count(1)
        while True:
            change = Change(self, self.folder.state())
            result = apply(change)
            if change.state == change.base:
                return result
            while state := change.onto(latest := self.folder.state()):
                if self._publish(latest, state, command, change.sources):
                    return result
                time.sleep(random.random() * 0.005 * min(next(losses), 20))

    def _publish(
        self, latest: State, state: State, command: str, sources: list[tuple[str, str]]
    ) -> bool:
        final = Change(self, state)
        now, commit_id = datetime.now(UTC), latest.commit_id + 1
        about = {"command": command, "evcat_version": __version__}
        final.insert("_commits", CATALOG, {"commit_id": commit_id, "created_at": now, **about})
        for name in dict.fromkeys(name for name, _ in sources):
            uris = [uri for collection, uri in sources if collection == name]
            stats = [os.stat(uri) if os.path.isfile(uri) else None for uri in uris]
            rows = {
                "commit_id": commit_id,
                "source_uri": uris,
                "size_bytes": [stat and stat.st_size for stat in stats],
                "modified_at": [stat and stat.st_mtime_ns // 1000 for stat in stats],
            }
            final.insert("_sources", Owner("collection", name), rows)
        for group in small_groups(final.state.parts):
            final.merge(group)

        state = final.state
        for table in {part.table for part in state.parts}:
            all_columns(table, state.parts_of(table))
        listed = {part.path for part in state.parts}
        state.commit_id, state.created_at = commit_id, now.timestamp()
        state.next_part = max(latest.next_part, *(int(p.split("/")[1]) + 1 for p in listed))
        state.retired = [part.path for part in latest.parts if part.path not in listed]
        state.swept = sweep(self.folder, latest)

        prepared = self.path / "commit"
        prepared.mkdir(exist_ok=True)
        write_durably(prepared / "commit.json", state.to_json())
        self._listed = listed  # Before the rename, so that an interrupt just after loses nothing.
        try:
            prepared.rename(self.folder.log_entry(commit_id))
        except OSError:
            self._listed = set()
            shutil.rmtree(prepared)
            if not self.folder.log_entry(commit_id).exists():
                raise
        return bool(self._listed)
