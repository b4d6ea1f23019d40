from typing import TYPE_CHECKING, Any

from evcat.catalog import track_statistics
from evcat.catalog.base import Base
from evcat.catalog.listing import listing
from evcat.errors import check_choice

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from evcat.fields.sources import Sources


class Advecting(Base):
    def advect(
        self, files: "Sources", *, name: str, duration: Any, **options: Any
    ) -> "pd.DataFrame":
        """Carry particles through the velocity in paths or xarray objects, and add them to `name`.

        The options are those of `evcat advect`. One of `seeds` (a file, a data frame, or a list of
        points), `seed_grid`, `like` and `events` says where they start. Tracks already held are
        skipped; if their positions differ they are refused, unless `replace` is true. Returns the
        collection's row of `ls`.
        """
        from evcat.catalog.advect import advect

        advect(self._folder, files, name, duration=duration, **options)
        return listing(self._connect(), "collection", [name]).to_pandas()

    def dispersion(self, collection: str, **options: Any) -> "pd.DataFrame":
        """How a collection of tracks spreads: `age_hours`, `n` and `dispersion` in km².

        With `pairs_within` (km), of the pairs that came that close. The other options are those of
        `evcat dispersion`: `statistic` (`diffusivity`, `fsle` or `autocorrelation`), `at_release`,
        `every`, `max_lag` and `share`.
        """
        return track_statistics.dispersion(self._connect(), collection, **options).to_pandas()

    def connectivity(self, collection: str, *, regions: Any, **options: Any) -> "pd.DataFrame":
        """How many of the tracks that start in each region end in each, or are there at an `age`.

        `regions` is a vector file, a GeoDataFrame, or a dict of shapes or of boxes (west, south,
        east, north). The other options are `region_column` and `share`.
        """
        result = track_statistics.connectivity(self._connect(), collection, regions, **options)
        return result.to_pandas()

    def density(
        self,
        collection: str,
        *,
        grid_like: "Sources | None" = None,
        spacing: float = 1,
        every: Any = None,
        per: str = "area",
    ) -> "xr.DataArray":
        """The particles per km², or per `cell`, at each output time, as a field.

        It lies on the grid of the flow or of `grid_like`, in cells `spacing` times as wide. Each
        init and member has its own frames. A particle counts until it beaches or leaves.
        """
        from evcat.catalog.density import density

        check_choice("per", per, ["area", "cell"])
        return density(self._connect(), collection, grid_like, spacing, every, per)
