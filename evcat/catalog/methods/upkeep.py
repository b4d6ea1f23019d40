from typing import TYPE_CHECKING

from evcat.catalog.base import Base
from evcat.catalog.listing import listing

if TYPE_CHECKING:
    import pandas as pd


class Upkeep(Base):
    def ls(self) -> "pd.DataFrame":
        """One row per collection, comparison and report."""
        return listing(self._connect()).to_pandas()

    def rm(self, name: str) -> None:
        """Remove a collection, comparison or report, and the comparisons that depend on it."""
        from evcat.catalog.upkeep import remove

        remove(self._folder, name)
