from typing import TYPE_CHECKING, Any

from evcat.catalog.base import Base
from evcat.catalog.table import table

if TYPE_CHECKING:
    import pandas as pd


class Tables(Base):
    def table(self, comparison: str | None = None, **options: Any) -> "pd.DataFrame":
        """The contingency table of one comparison or of each, with the options of `evcat table`."""
        return table(self._connect(), comparison, **options).to_pandas()
