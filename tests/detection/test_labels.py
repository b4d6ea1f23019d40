import random

import numpy as np
import pytest
import xarray as xr

import evcat
from evcat.detection.labels import parse_classes
from tests.helpers import counts, drawn


def found(catalog, columns="n_cells"):
    return catalog.sql(f"SELECT {columns} FROM objects ORDER BY time, x").values.tolist()


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (None, [[2, None], [1, None], [1, None]]),
        ("instances", [[1, None], [3, None]]),
        ("classes", [[2, "1"], [1, "7"], [1, "1"]]),
    ],
)
def test_what_a_number_marks(catalog, labels, expected):
    catalog.detect(drawn("117......1"), name="l", detector="labels", labels=labels)
    assert found(catalog, "n_cells, class") == expected


def test_a_boolean_mask_and_large_numbers(catalog):
    catalog.detect(drawn("11.1") > 0, name="mask", detector="labels")
    large = drawn("12.3").astype(int)
    catalog.detect(large.where(large == 0, large + 2**40), name="large", detector="labels")
    assert catalog.sql("FROM objects").collection.value_counts().to_dict() == {
        "large": 3,
        "mask": 2,
    }


@pytest.mark.parametrize(
    ("background", "sizes", "n_valid"),
    [(None, [[1], [2]], 6), (2, [[1], [2], [1]], 6), ("nan", [[1], [2]], 7)],
)
def test_the_background(catalog, background, sizes, n_valid):
    catalog.detect(drawn("?.11233") - 1, name="l", detector="labels", background=background)
    assert found(catalog) == sizes
    assert catalog.sql("FROM frames").n_valid_cells.item() == n_valid


def test_labels_on_nothing_but_missing_cells_get_a_warning(catalog):
    with pytest.warns(evcat.EvcatWarning, match="--background nan"):
        catalog.detect(drawn("??11??"), name="l", detector="labels")


def test_class_and_confidence_come_from_other_variables(catalog):
    data = xr.Dataset(
        {
            "id": drawn("1122.", "1122."),
            "kind": drawn("..11?", "..11?"),
            "score": drawn("24889", "6688?") / 10,
        }
    )
    options = {"detector": "labels", "class_var": "kind", "confidence_var": "score"}
    with pytest.raises(evcat.InputError, match="class 0, which has no name"):
        catalog.detect(data, name="l", **options)
    catalog.detect(data, name="l", classes="0=storm,1=river", **options)
    objects, events = (
        catalog.sql(f"FROM {v} ORDER BY x, confidence") for v in ("objects", "events")
    )
    assert objects.confidence.tolist() == pytest.approx([0.3, 0.6, 0.8, 0.8])
    assert events.confidence.tolist() == pytest.approx([0.45, 0.8])
    assert events["class"].tolist() == ["storm", "river"]


def test_a_probability_is_cut_and_becomes_the_confidence(catalog):
    data = drawn("2574.9") / 10
    with pytest.raises(evcat.InputError, match="give --threshold"):
        catalog.detect(data, name="l", detector="labels")
    catalog.detect(data, name="l", detector="labels", threshold=0.5)
    np.testing.assert_allclose(found(catalog, "n_cells, confidence"), [[2, 0.6], [1, 0.9]], 1e-6)


def test_classes_match_by_name_whatever_their_numbers(catalog):
    flags = {"flag_values": [0, 1, 2], "flag_meanings": "background storm river"}
    catalog.detect(drawn("11.22.1", **flags), name="obs", detector="labels")
    catalog.detect(drawn("55.33.3"), name="fc", detector="labels", classes={3: "river", 5: "storm"})
    catalog.match("fc", "obs")
    assert counts(catalog.table(per="object")) == counts(catalog.table()) == (2, 1, 1, 0)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"classes": "storm"}, {"classes": "river"}),
        ({"classes": "storm"}, {"labels": "classes"}),
        ({}, {"labels": "classes"}),
    ],
)
def test_sides_with_other_classes_are_refused(catalog, ours, theirs):
    catalog.detect(drawn("11."), name="fc", detector="labels", **ours)
    catalog.detect(drawn("11."), name="obs", detector="labels", **theirs)
    with pytest.raises(evcat.InputError, match=r"has (storm|none), and .* (river|numbers with)"):
        catalog.match("fc", "obs")


@pytest.mark.parametrize("forecast", ["11122255", "999444?7"])
def test_touching_instances_stay_apart_and_pair_by_cells_not_numbers(catalog, forecast):
    for name, picture in [("fc", forecast), ("obs", "22211133")]:
        catalog.detect(drawn(picture, picture), name=name, detector="labels", labels="instances")
    catalog.match("fc", "obs", min_iou=1)
    assert counts(catalog.table()) == (3, 0, 0, 0)
    assert counts(catalog.table(per="object")) == (6, 0, 0, 0)


def test_fuzzed_class_names_parse_or_are_refused():
    rng, understood = random.Random(0), 0
    for _ in range(5000):
        text = "".join(rng.choices([*"012-=,, a\0é", "9" * 5000], k=rng.randint(0, 7)))
        try:
            understood += all(parse_classes(text).values())
        except evcat.InputError:
            continue
    assert understood > 100


def test_a_perfect_forecast_of_an_instance_stays_perfect_under_a_mask(catalog):
    for name, picture in [("fc", "11?11.2"), ("obs", "11111.2")]:
        catalog.detect(drawn(picture), name=name, detector="labels", labels="instances")
    catalog.match("fc", "obs")
    assert counts(catalog.table()) == counts(catalog.table(per="object")) == (2, 0, 0, 0)
