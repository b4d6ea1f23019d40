import gzip
import random

import numpy as np
import pandas as pd
import pytest

from evcat import InputError
from evcat.tabular import LAT, LON, TIME, read_table

CLEAN = "id,time,lon,lat\nNA,2021-06-27T18:00:00Z,-5.898,42.5\n007,2021-06-28T00:00:00Z,6,43\n"
ROWS = [
    ("NA", np.datetime64("2021-06-27T18"), -5.898, 42.5),
    ("007", np.datetime64("2021-06-28T00"), 6, 43),
]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return read_table(tmp_path / "a.csv", [*LON, *LAT, *TIME, "id"])

    return save


def fixes(table):
    lon = table.numbers(table.need(*LON), hemispheres="EW")
    lat = table.numbers(table.need(*LAT), hemispheres="NS")
    return list(zip(table.text(table.need("id")), table.times(), lon, lat, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",\n  \n,,,,\n"),
        "sep=,\nDrifters, by time\n\n# lon, lat in degrees\n" + CLEAN,
        "# " + CLEAN,
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("lat\n", "lat\n,UTC,degrees_east,degrees_north\n"),
        CLEAN.replace("lat\n", "lat\ntext,UTC,deg E,deg N\n"),
        CLEAN.replace("id,time,lon,lat", "ID,Date_UTC,Longitude (°E),LAT [deg]"),
        CLEAN.replace("-5.898", "5.898°W").replace("42.5", "42.5 n"),
        CLEAN.replace("-5.898", "−5898e-3"),
        CLEAN.replace("time", "date,time").replace("T", ",").replace("Z", ""),
        "id,year,month,day,hour,lon,lat\nNA,2021,6,27,18,-5.898,42.5\n007,2021,6,28,0,6,43",
        "id,time (hours since 2021-06-27),lon,lat\nNA,18,-5.898,42.5\n007,24,6,43",
    ],
)
def test_a_table_as_people_save_it_gives_the_same_rows(saved, text):
    assert fixes(saved(text)) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        *("2021-06-27 18:00", "2021/6/27 18:00", "27/06/2021 18:00", "6/27/2021 6:00 PM"),
        *("27.06.2021 18:00:00", "27-Jun-2021 18:00", "June 27, 2021 18:00 UTC", "2021062718"),
        *("2021-06-27T23:30+05:30", "2021-06-27 14:00:00-0400", "20210627T1800Z"),
        *("27 Jun 2021 14:00 -04:00", "2021-06-27 1800"),
    ],
)
def test_spellings_of_one_time(saved, text):
    assert saved(f'time,lon\n"{text}",1\n,2').times().tolist() == [
        np.datetime64("2021-06-27T18", "us").item(),
        None,
    ]


def test_an_ambiguous_date_is_refused_until_its_order_is_given(saved):
    table = saved("time,lon\n01/02/2021,1\n03/04/21,1")
    assert str(table.times(date_order="dmy")[1]).startswith("2021-04-03")
    assert str(table.times(date_order="mdy")[0]).startswith("2021-01-02")
    with pytest.raises(InputError, match=r"line 2.*01/02/2021.*--date-order"):
        saved("time,lon\n01/02/2021,1").times()
    assert str(saved("time,lon\n01/02/2021,1\n13/02/2021,1").times()[0]).startswith("2021-02-01")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("42.5", "about 42", "line 2: lat 'about 42' is not a number"),
        ("42.5", "1e999", "not a finite number"),
        ("42.5", "42,5", "5 values under 4"),
        ("-5.898", '"5,898"', "decimals or thousands"),
        ("2021-06-27T18:00:00Z", "44374.75", "a number, not a date"),
        ("2021-06-27T18:00:00Z", "18:00", "not a date"),
        ("2021-06-27T18:00:00Z", "2021-02-30", "standard calendar"),
        ("2021-06-27T18:00:00Z", "2021-06-27 18:00 CET", "not a date"),
        ("lat\n", "y\n", "no column 'lat'. Its columns are id, time, lon, y"),
        ("id,", "Lat ,lat,lat,id,", "4 columns for 'lat'"),
        ("NA", '"NA', "never closed"),
        (CLEAN, "", "is empty"),
        (CLEAN, "1,2\n3,4\n", "has no header"),
        (CLEAN, "lon,lat\n", "no rows"),
        (CLEAN, "id,time (CET),lon,lat\n1,2021-06-27 18:00,1,2", "is in CET"),
    ],
)
def test_what_cannot_be_read_is_named(saved, old, new, message):
    with pytest.raises(InputError, match=message):
        fixes(saved(CLEAN.replace(old, new)))


def test_a_first_row_of_text_or_gaps_is_not_taken_for_units(saved):
    assert len(saved("name,note\na,b\nc,d")) == 2
    assert len(saved("id,lon,lat\na,n/a,n/a\nb,1,2")) == 2
    assert len(saved("id,lon,lat\n1,1,1\n2,1,2")) == 2


def test_frames_parquet_vector_and_compressed_files_read_alike(tmp_path):
    import geopandas

    frame = pd.DataFrame(ROWS, columns=["id", "time", "lon", "lat"])
    frame["time"] = frame.time.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    frame.to_parquet(tmp_path / "a.parquet")
    points = geopandas.points_from_xy(frame.lon, frame.lat, crs=4326)
    geopandas.GeoDataFrame(frame[["id", "time"]], geometry=points).to_file(tmp_path / "a.gpkg")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    for source in (frame, frame.set_index("time"), *tmp_path.iterdir()):
        assert fixes(read_table(source)) == ROWS


def test_damaged_text_gives_rows_or_an_input_error(saved):
    rng, read = random.Random(0), 0
    for _ in range(300):
        text = list(CLEAN)
        for _ in range(rng.randint(1, 4)):
            text[rng.randrange(len(text))] = rng.choice([*'\0\n\r",;:-+./ #TZe09é٣', "", "9" * 30])
        try:
            read += len(fixes(saved("".join(text))))
        except InputError:
            continue
    assert read > 10
