from pathlib import Path
from typing import TYPE_CHECKING

from evcat.catalog.base import Base, PathLike
from evcat.catalog.queries import export, sql

if TYPE_CHECKING:
    import pandas as pd


class Queries(Base):
    def sql(self, query: str | None = None) -> "pd.DataFrame":
        """Run one query that only reads. Rows with shapes come as a GeoDataFrame.

        A single word names a ready-made query or a view. With no query, those queries are listed.
        """
        return sql(self._connect(), query).to_pandas()

    def export(self, view: str, output: PathLike) -> Path:
        """Write a view or a query as .parquet, .gpkg, .geojson, .csv or .duckdb."""
        return export(self._connect(), view, output)
