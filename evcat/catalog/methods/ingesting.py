from typing import TYPE_CHECKING, Any

from evcat.catalog.base import Base
from evcat.catalog.listing import listing

if TYPE_CHECKING:
    import pandas as pd


class Ingesting(Base):
    def ingest(self, files: Any, *, name: str, **options: Any) -> "pd.DataFrame":
        """Store drifter tracks, storm tracks or point reports as the collection `name`.

        `files` is a path, a pattern, an xarray Dataset or a data frame, or a list of them. The
        options are those of `evcat ingest`, such as `max_speed` or `period`. What the collection
        holds already is left as it is. Returns its row of `ls`.
        """
        from evcat.catalog.ingest import ingest

        ingest(self._folder, files, name, **options)
        return listing(self._connect(), "collection", [name]).to_pandas()
