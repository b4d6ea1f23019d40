from typing import TYPE_CHECKING

from evcat.catalog.base import Base
from evcat.store.quoting import literal

if TYPE_CHECKING:
    import pandas as pd

    from evcat.evaluation.report import EvaluationReport


class Reports(Base):
    def add_report(self, report: "EvaluationReport") -> None:
        """Store a report under its hash. Its entries become rows of the `scores` view."""
        from evcat.catalog.reports import store

        store(self._folder, report)

    def reports(self, model_ref: str | None = None) -> "pd.DataFrame":
        """One row per stored report, or per report of one model, oldest first."""
        where = "" if model_ref is None else f"WHERE model_ref = {literal(str(model_ref))}"
        return self._connect().query(f"FROM reports {where}").to_pandas()

    def load_report(self, name: str) -> "EvaluationReport":
        """A stored report by its hash or the start of it, or the newest one of a `model_ref`."""
        from evcat.catalog.reports import load

        return load(self._folder, name)
