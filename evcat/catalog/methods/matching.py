from typing import TYPE_CHECKING, Any

from evcat.catalog.base import Base
from evcat.catalog.listing import listing

if TYPE_CHECKING:
    import pandas as pd


class Matching(Base):
    def match(
        self, forecast: str, observed: str, *, name: str | None = None, **options: Any
    ) -> "pd.DataFrame":
        """Match a forecast collection to an observed one, as `FORECAST~OBSERVED` by default.

        The options are those of `evcat match`, such as `min_iou` or `max_distance`. A comparison
        that exists is brought up to date. Returns its row of `ls`.
        """
        from evcat.catalog.match import match

        name = match(self._folder, forecast, observed, name, options)
        return listing(self._connect(), "comparison", [name]).to_pandas()
