from typing import TYPE_CHECKING, Any

from evcat.catalog.base import Base
from evcat.catalog.listing import listing

if TYPE_CHECKING:
    import pandas as pd

    from evcat.fields.sources import Sources


class Detecting(Base):
    def detect(
        self,
        files: "Sources",
        *,
        name: str,
        replace: bool = False,
        model_ref: str | None = None,
        **options: Any,
    ) -> "pd.DataFrame":
        """Find objects and events in paths, patterns or xarray objects, and add them to `name`.

        The options are those of `evcat detect`, such as `var`, `threshold`, `min_cells`, `smooth`
        and `link`. Frames already held are skipped; if their values differ they are refused,
        unless `replace` is true. A list of thresholds is read once, into collections named like
        `rain_ge10`. Returns each collection's row of `ls`.
        """
        from evcat.catalog.detect import detect
        from evcat.formats.streams import stream_attrs

        if model_ref is None:
            lone = files[0] if isinstance(files, list | tuple) and len(files) == 1 else files
            model_ref = stream_attrs(lone).get("model_ref")
        names = detect(self._folder, files, name, replace, model_ref, options)
        return listing(self._connect(), "collection", names).to_pandas()
