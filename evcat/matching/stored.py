"""What a match needs to know of a collection's stored events."""

import numpy as np
import pyarrow.compute as pc

from evcat.events.collection import Collection
from evcat.store.parts import Where

_COLUMNS = [
    *("event_id", "start_time", "start_tick", "x", "y", "n_objects", "duration_hours"),
    *("truncated_start", "truncated_end", "too_short"),
]


class StoredEvents:
    """Some events of a collection. Indexing by a column's name gives an array."""

    def __init__(self, collection: Collection, where: Where) -> None:
        rows = collection.snapshot.read(
            "_events", collection.owner, [*_COLUMNS, "object_ids"], where
        )
        self._columns = {name: rows[name].to_numpy() for name in _COLUMNS}
        ids = pc.list_flatten(rows["object_ids"]).to_numpy()
        order = np.argsort(ids)
        self._ids = np.append(ids[order], np.iinfo(np.int64).max)
        self._event = np.append(np.repeat(np.arange(len(rows)), self["n_objects"])[order], -1)

    def __getitem__(self, name: str) -> np.ndarray:
        return self._columns[name]

    def __len__(self) -> int:
        return len(self["event_id"])

    def holding(self, object_ids: np.ndarray) -> np.ndarray:
        """The index of each object's event, and -1 for an id that is no stored object's."""
        at = np.searchsorted(self._ids, object_ids)
        return np.where(self._ids[at] == object_ids, self._event[at], -1)
