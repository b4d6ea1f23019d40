"""Geometry on a sphere of radius 6371 km. Angles are degrees."""

import numpy as np

RADIUS_KM = 6371.0


def wrap(value: np.ndarray | float, start: float = -180.0, period: float = 360.0) -> np.ndarray:
    """Bring values into [start, start + period), leaving those inside untouched."""
    return value - period * np.floor((np.asarray(value) - start) / period)


def to_vectors(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Unit vectors, along a new last axis."""
    lon, lat = np.radians(lon), np.radians(lat)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def to_lonlat(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y, z = np.moveaxis(vectors, -1, 0)
    return wrap(np.degrees(np.arctan2(y, x))), np.degrees(np.arctan2(z, np.hypot(x, y)))


def offset(
    lon: np.ndarray, lat: np.ndarray, to_lon: np.ndarray, to_lat: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The great circle to other points, as km east and north at its start.

    >>> round(float(np.hypot(*offset(176.0, 0.0, -178.0, 0.0))))
    667
    """
    lat, to_lat, turn = np.radians(lat), np.radians(to_lat), np.radians(wrap(to_lon - lon))
    fall = 2 * np.cos(to_lat) * np.sin(turn / 2) ** 2
    east = np.cos(to_lat) * np.sin(turn)
    north = np.sin(to_lat - lat) + np.sin(lat) * fall
    sine = np.hypot(east, north)
    angle = np.arctan2(sine, np.cos(to_lat - lat) - np.cos(lat) * fall)
    scale = RADIUS_KM * angle / np.where(sine > 0, sine, 1.0)
    return east * scale, north * scale


def quadrilateral_areas(corners: np.ndarray) -> np.ndarray:
    """The km² of each cell of a mesh of unit vectors, shaped (ny + 1, nx + 1, 3)."""

    def triangle(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
        volume = np.vecdot(a, np.cross(b - a, c - a))
        return 2 * np.arctan2(volume, 1 + np.vecdot(a, b) + np.vecdot(b, c) + np.vecdot(c, a))

    a, b, c, d = corners[:-1, :-1], corners[:-1, 1:], corners[1:, 1:], corners[1:, :-1]
    return RADIUS_KM**2 * np.abs(triangle(a, b, c) + triangle(a, c, d))
