from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from evcat.catalog.base import Base, PathLike
from evcat.catalog.listing import listing


class Page(Base):
    def report(
        self,
        output: PathLike = "report.html",
        *,
        comparison: str | Sequence[str] | None = None,
        title: str | None = None,
        **options: Any,
    ) -> Path:
        """Write one HTML page of what the catalog holds, which works offline. Returns its path.

        `comparison` keeps some comparisons. The options of `table` add that table to the page, and
        `ci`, `block`, `resamples` and `seed` set every interval.
        """
        from evcat.catalog.showing.page import report

        return report(self._connect(), output, comparison, title, **options)

    def _repr_html_(self) -> str | None:
        """In a notebook, what `ls` lists."""
        if not self._folder.exists():
            return None
        frame = listing(self._connect()).to_pandas().dropna(axis=1, how="all").convert_dtypes()
        cells = frame.astype(object).where(frame.notna(), "")
        return f"<p>{escape(repr(self))}</p>{cells.to_html(index=False, max_rows=60)}"
