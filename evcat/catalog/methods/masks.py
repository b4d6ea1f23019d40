from typing import TYPE_CHECKING

from evcat.catalog.base import Base, PathLike

if TYPE_CHECKING:
    import xarray as xr


class Masks(Base):
    def masks(self, collection: str, *, output: PathLike | None = None) -> "xr.Dataset":
        """A collection's objects on its grid, as `event_id`, `object_id` and any `class`.

        A cell holds 0 where there is no object, and NaN where there was no data. With `output`,
        a NetCDF file is written in bounded memory, and the result reads from it lazily.
        """
        from evcat.events.collection import Collection
        from evcat.formats.masks import masks
        from evcat.store.draft import Snapshot

        return masks(Collection(Snapshot(self._folder), collection), output)
