"""Flows whose tracks are known."""

import numpy as np
import xarray as xr

START = np.datetime64("2020-01-01", "s")
RADIUS = 6371e3
DEGREE = RADIUS * np.pi / 180


def flow(velocity, coords, hours=None, units="m/s"):
    """`velocity(x, y, seconds)` on the two coordinates given, y first. Steady without `hours`."""
    y, x = np.meshgrid(*(np.asarray(c[1], float) for c in coords.values()), indexing="ij")
    dims, seconds = list(coords), 0.0
    if hours is not None:
        seconds = 3600 * np.asarray(hours)[:, None, None]
        coords, dims = {**coords, "time": START + seconds.ravel().astype("m8[s]")}, ["time", *dims]
    parts = (part + 0 * (x + seconds) for part in velocity(x, y, seconds))
    variables = {
        name: (dims, part, {"units": units}) for name, part in zip("uv", parts, strict=True)
    }
    return xr.Dataset(variables, coords)


def plane(velocity, x=None, y=None, **options):
    """On a flat grid in metres: by default ±100 km, in cells of 10 km."""
    x = np.linspace(-1e5, 1e5, 21) if x is None else x
    y = x if y is None else y
    return flow(velocity, {"y": ("y", y, {"units": "m"}), "x": ("x", x, {"units": "m"})}, **options)


def earth(velocity, lon=None, lat=None, **options):
    """On a lon/lat grid: by default the globe, at 2°."""
    lon = np.arange(0, 360, 2.0) if lon is None else lon
    lat = np.arange(-89, 90, 2.0) if lat is None else lat
    return flow(velocity, {"lat": ("lat", lat), "lon": ("lon", lon)}, **options)


def uniform(u, v):
    return lambda x, y, t: (u, v)


def saddle(rate, centre=(0, 0)):
    return lambda x, y, t: (rate * (x - centre[0]), -rate * (y - centre[1]))


def solid_body(hours):
    return lambda x, y, t: (-2 * np.pi / 3600 / hours * y, 2 * np.pi / 3600 / hours * x)


def over_the_poles(speed):
    """Rigid rotation of the sphere, northward along the meridian of 0°."""

    def velocity(lon, lat, t):
        lon, lat = np.radians(lon), np.radians(lat)
        return speed * np.sin(lat) * np.sin(lon), speed * np.cos(lon)

    return velocity


def gyres(lon, lat, t):
    """Smooth cells that sway through time, on a domain of a few degrees."""
    lon = lon + 0.3 * np.sin(t / 86400)
    return 0.5 * np.sin(lon) * np.cos(lat), -0.5 * np.cos(lon) * np.sin(lat)


def basin(velocity=gyres, hours=range(0, 97, 12)):
    return earth(velocity, np.linspace(-4, 4, 33), np.linspace(37, 45, 33), hours=hours)


def ends(positions):
    return positions.groupby("track_id").tail(1).reset_index(drop=True)
