from typing import TYPE_CHECKING, Any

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

    def check(self) -> "pd.DataFrame":
        """Verify every part against its hash. Returns one row per problem, with its cure.

        `missing_part` and `damaged_part` are damage. `leftover`, `changed_source` and
        `missing_source` are for information.
        """
        from evcat.catalog.upkeep import check

        return check(self._folder)

    def compact(self, *, keep: Any = "24h") -> None:
        """Merge small parts, and delete leftovers and the files retired longer than `keep` ago.

        Other calls may go on meanwhile, unless they started longer than `keep` ago.
        """
        from evcat.catalog.upkeep import compact

        compact(self._folder, keep)
