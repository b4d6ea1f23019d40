from typing import TYPE_CHECKING, Any

from evcat.catalog.base import Base
from evcat.catalog.compare import compare
from evcat.catalog.table import table

if TYPE_CHECKING:
    import pandas as pd


class Tables(Base):
    def table(self, comparison: str | None = None, **options: Any) -> "pd.DataFrame":
        """The contingency table of one comparison or of each, with the options of `evcat table`.

        `seasons`, `regions` and `manifest` also take a dict, `regions` a GeoDataFrame, and
        `manifest` a data frame or any Arrow table.
        """
        return table(self._connect(), comparison, **options).to_pandas()

    def compare(self, a: str, b: str, **options: Any) -> "pd.DataFrame":
        """The scores of two comparisons on their common frames, and `a - b` with its interval.

        A forecast's name stands for its only comparison. The options are those of `table`.
        """
        return compare(self._connect(), a, b, **options).to_pandas()
