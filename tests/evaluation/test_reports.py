"""Reports: JSON, the catalog, gates, diff, leaderboard and aggregate."""

import json
from dataclasses import replace

import pytest

import evcat
from evcat.errors import EvcatWarning, InputError
from evcat.evaluation.entry import Curve, Entry, Samples
from evcat.evaluation.report import EvaluationReport

BETTER = {"rmse": "lower", "csi": "higher", "frequency_bias": 1, "size": None}


def made(model=None, **values):
    return EvaluationReport([Entry(k, v, better=BETTER[k]) for k, v in values.items()], model)


@pytest.fixture
def report():
    samples = Samples([1, 3, float("nan")], {"time": [f"2020-01-0{k} 00:00:00" for k in "123"]})
    curve = Curve("wavenumber", [0.1, 0.2], [1, 0], "mean")
    entries = [
        Entry("rmse", 2.5, slice={"season": "DJF", "lead_hours": 24.0}, samples=samples, n=2),
        Entry("psd", 0.5, {"window": "hann"}, lens="spectral", better=1.0, curve=curve),
        Entry("odd", error="It | broke", reference="oracle", axis="rung", note="L4/r2"),
    ]
    return EvaluationReport(entries, "it's v1", {"forecast": {"hash": "a"}}, {"weights": "area"})


def test_json_loads_back_with_the_same_hash(report, tmp_path):
    loaded = EvaluationReport.load(report.save(tmp_path / "report.json"))

    assert loaded == report
    assert (loaded.hash, loaded.created_at) == (report.hash, report.created_at)


def test_the_hash_is_the_same_in_every_release(report):
    assert report.hash == "14cc7ad1085afb4c"
    assert replace(report, model_ref="v2").hash != report.hash


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-9], "not a usable evcat report"),
        (
            lambda text: text.replace('"schema_version": "1"', '"schema_version": "2"'),
            "newer evcat",
        ),
        (lambda text: text.replace("2.5", "2.4"), "edited"),
        (lambda text: '{"schema_version": "1", "rows": []}', "it has no 'entries'"),
        (lambda text: "[" * 100_000, "not a usable"),
    ],
)
def test_a_damaged_report_is_refused(report, spoil, message):
    with pytest.raises(InputError, match=message):
        EvaluationReport.from_json(spoil(report.to_json()))


def test_filter_pandas_and_markdown(report):
    assert [e.scorer for e in report.filter(lens="spectral", window=["hann", "none"])] == ["psd"]
    assert report.value("rmse", lead_hours=24) == 2.5
    row = report.to_pandas().iloc[0]
    assert row[["season", "min", "max", "spread"]].tolist() == ["DJF", 1, 3, pytest.approx(2**0.5)]
    assert report.to_pandas("curves")[["bin", "value"]].to_numpy().tolist() == [[0.1, 1], [0.2, 0]]
    assert "3 scores, 1 failed" in report.to_markdown()
    assert r"It \| broke" in report.to_markdown()
    with pytest.raises(InputError, match="No entry has a 'sesaon'"):
        report.filter(sesaon="DJF")


def test_the_catalog_stores_a_report_once_and_finds_it_by_model(report, catalog):
    newer = replace(report, entries=report.entries[:1], created_at="2999-01-01 00:00:00")
    for one in (report, newer, report, made("other", rmse=1)):
        catalog.add_report(one)

    def rows(query):
        return catalog.sql(query.format(f"report_hash = '{report.hash}'")).to_numpy().tolist()

    assert rows("SELECT slice['lead_hours'], max FROM scores WHERE {} AND n = 2") == [["24", 3]]
    assert rows("SELECT bin, value, options ->> 'window' FROM scores WHERE {} AND bin > 0") == [
        [0.1, 1, "hann"],
        [0.2, 0, "hann"],
    ]
    assert rows("SELECT day(time) FROM score_samples WHERE {} AND value = 3") == [[2]]
    assert catalog.reports("it's v1")["report_hash"].tolist() == [report.hash, newer.hash]
    assert catalog.load_report("it's v1") == newer
    assert catalog.load_report(report.hash[:6]) == report
    catalog.rm(report.hash)
    assert rows("FROM scores WHERE {}") == []
    assert len(catalog.ls()) == 2


@pytest.mark.parametrize(
    ("gate", "passes"),
    [
        ("csi>=0.4", True),
        ("CSI > 0.4", False),
        ("rmse ≤ 2e0", False),
        ("frequency_bias within 0.1", True),
        ("frequency_bias within 0.09", False),
        ("frequency_bias<=1.05", False),
        ("size>=0", False),
        ("csi:season=DJF>=0", False),
    ],
)
def test_gates(gate, passes):
    report = made(csi=0.4, rmse=2.5, frequency_bias=1.1, size=None)

    assert (not report.failures(gate)) == passes


def test_diff_follows_each_direction():
    old = made(rmse=2, csi=0.5, frequency_bias=1.2, size=1)

    def verdicts(new, **options):
        return old.diff(new, **options)["verdict"].tolist()

    new = made(rmse=1.9, csi=0.4, frequency_bias=0.9, size=2)
    assert verdicts(new) == ["better", "worse", "better", "changed"]
    assert verdicts(new, tolerance=0.1) == ["same", "worse", "same", "changed"]
    assert verdicts(made(rmse=None, csi=0.5)) == ["lost", "same", "removed", "removed"]
    with pytest.warns(EvcatWarning, match="different observations"):
        old.diff(replace(new, data={"observed": {"hash": "other"}}))


def test_the_leaderboard_ranks_by_direction_and_a_missing_score_comes_last():
    reports = [
        made("a", rmse=1, csi=0.2, frequency_bias=1.3, size=1),
        made("b", rmse=2, csi=0.6, frequency_bias=0.9),
        made("c", rmse=1, csi=None, frequency_bias=1.1),
    ]

    board = evcat.leaderboard(reports)
    overall = evcat.leaderboard(reports, overall=True)

    assert "".join(board["model"]) == "acb" + "bac" + "bca"
    assert board["rank"].fillna(0).tolist() == [1, 1, 3, 1, 2, 0, 1, 1, 3]
    assert overall[["model", "mean_rank"]].to_numpy().tolist() == [
        ["b", 5.5 / 3],
        ["c", 2],
        ["a", 6.5 / 3],
    ]


LABELLED = {"d1": 1, "d2": 3, "w1": 5, "w2": None, "x": 4}
MANIFESTS = {
    "m.csv": "Runs\n\nLabel;Weather;Site\nd1;dry;no\nd2;dry;no\nw1;wet;no\nw2;wet;no\nx;wet;se\n",
    "m.yaml": "d1: &d {weather: dry, site: no}\nd2: *d\nw1: &w {weather: wet, site: no}\nw2: *w\n"
    "x: {<<: *w, site: se}",
}


@pytest.mark.parametrize("name", MANIFESTS)
def test_aggregate_gives_the_mean_per_condition_and_its_ratio(tmp_path, name):
    (manifest := tmp_path / name).write_text(MANIFESTS[name])
    reports = {label: made(rmse=value) for label, value in LABELLED.items()}

    crossed = evcat.aggregate(reports, manifest=manifest, baseline="dry")
    weather = evcat.aggregate(reports, manifest=manifest, by="weather", baseline="weather=dry")

    columns = ["weather", "site", "mean", "ratio", "n", "n_undefined"]
    assert crossed[columns].fillna(-1).to_numpy().tolist() == [
        ["dry", "no", 2, 1, 2, 0],
        ["wet", "no", 5, 2.5, 1, 1],
        ["wet", "se", 4, -1, 1, 0],
    ]
    assert weather["ratio"].tolist() == [1, 2.25]
    with pytest.raises(InputError, match="manifest has no report 'y'"):
        evcat.aggregate({**reports, "y": made(rmse=1)}, manifest=manifest)


def test_the_commands_read_files_and_catalogs(cli, catalog, tmp_path):
    for name, value in [("old", 2), ("new", 3)]:
        made(name, rmse=value).save(tmp_path / f"{name}.json")
        catalog.add_report(made(name, rmse=value))
    files, stored = (tmp_path / "old.json", tmp_path / "new.json"), ("--catalog", catalog.path)

    assert cli("diff", *files)[0] == cli("diff", "new", "old", *stored, "--fail-if-worse")[0] == 0
    assert cli("diff", *files, "--fail-if-worse")[::2] == (1, "1 worse.\n")
    board = cli("leaderboard", *stored, "--format", "csv")[1]
    assert board.splitlines()[1:] == ["rmse,1,old,2.0,", "rmse,2,new,3.0,"]
    assert cli("leaderboard", tmp_path / "*.json", "--format", "csv")[1] == board
    out = cli("aggregate", f"base={files[0]}", files[1], "--baseline", "base", "--format", "json")[
        1
    ]
    assert [row["ratio"] for row in json.loads(out)["rows"]] == [1, 1.5]
    assert cli("diff", files[0], "absent.json")[0] == 2


def test_a_condition_typed_in_two_ways_is_one():
    reports = {"a": made(rmse=1), "b": made(rmse=2), "c": made(rmse=6)}
    with pytest.warns(evcat.EvcatWarning, match=r"'WET\.' is read as 'wet'"):
        means = evcat.aggregate(reports, manifest={"a": "wet", "b": "wet", "c": "WET."})

    assert means[["condition", "mean", "n"]].values.tolist() == [["wet", 3, 3]]
