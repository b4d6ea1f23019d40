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

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """In a notebook, what `ls` lists. Only the folder's name shows, as notebooks are shared."""
        name = f"Catalog {self.path.name}"
        if not self._folder.exists():
            return {"text/plain": f"{name}: empty"}
        frame = listing(self._connect()).to_pandas().dropna(axis=1, how="all").convert_dtypes()
        cells = frame.astype(object).where(frame.notna(), "")
        return {
            "text/plain": f"{name}\n{cells.to_string(index=False, max_rows=60)}",
            "text/html": f"<p>{escape(name)}</p>{cells.to_html(index=False, max_rows=60)}",
        }
