import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import field, scratch_catalog


def slow_paths(values, hours, speed, missed):
    """Lists of (frame, y, x). Each frame's points take the nearest free path of their class."""
    paths = []
    for t, frame in enumerate(values):
        points, pairs = [(t, *map(int, at)) for at in np.argwhere(frame)], []
        for point in points:
            for path in paths:
                last, distance = path[-1], np.hypot(*np.subtract(path[-1], point)[1:])
                in_reach = t - last[0] <= missed + 1 and distance <= speed * (
                    hours[t] - hours[last[0]]
                )
                if in_reach and values[last] == values[point]:
                    pairs.append((t - last[0], round(distance, 9), last, point, path))
        for _, _, last, point, path in sorted(pairs, key=lambda pair: pair[:4]):
            if path[-1] == last and point in points:
                path.append(point)
                points.remove(point)
        paths += [[point] for point in points]
    return sorted(paths)


@settings(max_examples=8)
@given(seed=st.integers(0, 999), missed=st.integers(0, 2), speed=st.sampled_from([0.4, 1, 3]))
def test_nearest_links_are_those_of_a_slow_search(seed, missed, speed):
    rng, hours = np.random.default_rng(seed), [0, 3, 6, 9, 15, 21, 27]
    values = np.zeros((7, 16, 16), int)
    values[:, ::2, ::2] = rng.choice(3, (7, 8, 8), p=[0.92, 0.04, 0.04])
    options = {"link": "nearest", "max_speed": speed, "max_missed": missed, "max_gap": "6h"}
    with scratch_catalog() as catalog:
        catalog.detect(
            field(values, hours), name="a", detector="labels", labels="classes", **options
        )
        objects = catalog.sql("FROM objects ORDER BY time")
    objects["t"] = np.searchsorted(
        hours, (objects.time - np.datetime64("2020")).dt.total_seconds() / 3600
    )
    paths = [list(zip(p.t, p.y, p.x, strict=True)) for _, p in objects.groupby("event_id")]
    assert sorted(paths) == slow_paths(values, hours, speed, missed)
