"""tobac's detection, segmentation and linking. Runs in an environment of its own."""

import logging
import warnings

from benchmarks.harness import Cost, measure
from benchmarks.weather import THRESHOLD

REQUIREMENTS = ["tobac", "netCDF4"]


def track(path: str, n_frames: int) -> Cost:
    """The result is the number of features."""
    import tobac
    import trackpy
    import xarray as xr

    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    trackpy.quiet()

    def work(n: int) -> int:
        field = xr.open_dataset(path)["v"][:n].load()
        features = tobac.feature_detection_multithreshold(
            field, dxy=28e3, threshold=[THRESHOLD], sigma_threshold=0
        )
        _, features = tobac.segmentation_2D(features, field, dxy=28e3, threshold=THRESHOLD)
        tobac.linking_trackpy(features, field, dt=21600, dxy=28e3, d_max=8 * 28e3)
        return len(features)

    work(2)
    return measure(lambda: work(n_frames))
