"""What users write today: scikit-image regions, polygons and a GeoPandas overlay."""

import geopandas
import netCDF4
import numpy as np
import pandas as pd
import rasterio.features
import shapely
from scipy.optimize import linear_sum_assignment
from skimage import measure

from benchmarks.weather import SHAPE, THRESHOLD


def _objects(frame: np.ndarray) -> geopandas.GeoDataFrame:
    labels = measure.label(frame >= THRESHOLD, connectivity=2).astype(np.int32)
    properties = "label", "area", "centroid", "intensity_max", "intensity_mean"
    regions = pd.DataFrame(measure.regionprops_table(labels, frame, properties))
    pieces = sorted(rasterio.features.shapes(labels, labels > 0), key=lambda piece: piece[1])
    shapes = shapely.multipolygons(  # Joined from 4-connected pieces, so that none needs repair.
        [shapely.geometry.shape(outline) for outline, _ in pieces],
        indices=[int(label) - 1 for _, label in pieces],
    )
    shapes = shapely.transform(shapes, _equal_area)
    return geopandas.GeoDataFrame(regions.assign(size=shapely.area(shapes)), geometry=shapes)


def _equal_area(xy: np.ndarray) -> np.ndarray:
    return np.column_stack([xy[:, 0], -np.cos(np.pi * xy[:, 1] / SHAPE[0])])


def count(forecast: str, observed: str, n_frames: int) -> list[int]:
    """Hits, misses and false alarms of objects, at an IoU of 0.3."""
    totals = np.zeros(3, int)
    with netCDF4.Dataset(forecast) as fc_file, netCDF4.Dataset(observed) as obs_file:
        for t in range(n_frames):
            fc, obs = (_objects(np.asarray(file["v"][t])) for file in (fc_file, obs_file))
            both = geopandas.overlay(fc, obs, keep_geom_type=False, make_valid=False)
            iou = both.area / (both.size_1 + both.size_2 - both.area)
            both = both[iou >= 0.3 - 1e-9]
            worth = np.zeros((len(fc), len(obs)))
            worth[both.label_1 - 1, both.label_2 - 1] = 1000 + iou[both.index]
            hits = np.count_nonzero(worth[linear_sum_assignment(worth, maximize=True)])
            totals += hits, len(obs) - hits, len(fc) - hits
    return totals.tolist()
