"""Kills, full disks and rival writers: python -m tests.store.stress kills|full|writers N

It runs as a process of its own, so that it can fork its victims with the kernels loaded.
"""

import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import evcat
from tests.helpers import field
from tests.strategies import weather

FORK = multiprocessing.get_context("fork")
FORECAST, OBSERVED = (
    field(weather(np.random.default_rng(seed), (48, 24, 32)), hours=24 * np.arange(48))
    for seed in (1, 2)
)
STEPS = {
    "detect": lambda c: c.detect(FORECAST[36:], name="fc", threshold=3),
    "match": lambda c: c.match("fc", "obs"),
    "compact": lambda c: c.compact(keep="0h"),
    "rm": lambda c: c.rm("fc") if "fc" in set(c.ls().name) else None,
}
SIGNATURE = " UNION ALL ".join(
    f"SELECT '{view}', count(*), sum(hash({columns})) FROM {view}"
    for view, columns in {
        "frames": "collection, time, digest",
        "objects": "collection, time, n_cells, x, y",
        "events": "collection, start_time, end_time, n_objects, peak",
        "_event_outcomes": "comparison, time, outcome, x, y",
        "matched_cells": "comparison, time, hits, misses",
    }.items()
)


def signature(catalog):
    return sorted(catalog._connect().query(SIGNATURE).rows())


def stages(root):
    """For each step: the catalog before it, both signatures, and the seconds that it takes."""
    catalog = evcat.Catalog(root / "live")
    catalog.detect(OBSERVED, name="obs", threshold=3)
    for first in (0, 18):
        catalog.detect(FORECAST[first : first + 18], name="fc", threshold=3)
    catalog.match("fc", "obs")
    for name, step in STEPS.items():
        shutil.copytree(catalog.path, root / name)
        before = signature(catalog)
        step(catalog)
        victim, start = start_step(name, fresh_copy(root, name)), time.perf_counter()
        victim.join()
        yield name, before, signature(catalog), time.perf_counter() - start


def fresh_copy(root, name):
    shutil.rmtree(root / "trial", ignore_errors=True)
    return evcat.Catalog(shutil.copytree(root / name, root / "trial"))


def start_step(name, catalog, largest_file=None):
    def run():
        if largest_file is not None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
        try:
            STEPS[name](catalog)
        except OSError:
            os._exit(2)

    process = FORK.Process(target=run)
    process.start()
    return process


def assert_recovers(catalog, name, before, after):
    assert signature(catalog) in (before, after), name
    assert set(catalog.check().problem) <= {"leftover"}, name
    STEPS[name](catalog)
    assert signature(catalog) == after, name


def kills(root, n):
    all_stages, dice, landed = list(stages(root)), random.Random(0), 0
    while landed < n:
        name, before, after, seconds = all_stages[landed % len(all_stages)]
        victim = start_step(name, catalog := fresh_copy(root, name))
        victim.join(dice.uniform(0, seconds))
        victim.kill()
        victim.join()
        assert victim.exitcode in (0, -signal.SIGKILL)
        landed += victim.exitcode != 0
        assert_recovers(catalog, name, before, after)
    print(f"{landed} kills survived")


def full(root, n):
    """Writes fail as on a full disk, at the first file that is over some size."""
    dice, failed = random.Random(0), 0
    for name, before, after, _ in list(stages(root)):
        for _ in range(n):
            catalog = fresh_copy(root, name)
            victim = start_step(name, catalog, int(2 ** dice.uniform(8, 15)))
            victim.join()
            assert victim.exitcode in (0, 2)
            failed += victim.exitcode == 2
            assert_recovers(catalog, name, before, after)
    assert failed
    print(f"{failed} failed writes survived")


def writers(root, n):
    """Six writers share a collection, in overlapping pieces; two make their own and match them."""
    catalog, whole = evcat.Catalog(root / "shared"), evcat.Catalog(root / "whole")
    for name in ("fc", "obs", "own0", "own1"):
        whole.detect(FORECAST if name == "fc" else OBSERVED, name=name, threshold=3)
    catalog.detect(OBSERVED, name="obs", threshold=3)
    pieces = np.array_split(np.arange(len(FORECAST)), 6 * n)

    def append(k):
        for piece in pieces[k::6]:
            catalog.detect(FORECAST[piece[0] : piece[-1] + 2], name="fc", threshold=3)
        catalog.match("fc", "obs")

    def own(k):
        catalog.detect(OBSERVED, name=f"own{k}", threshold=3)
        catalog.match(f"own{k}", "obs")
        catalog.compact()

    jobs = [(append, k) for k in range(6)] + [(own, k) for k in range(2)]
    processes = [FORK.Process(target=job, args=[k]) for job, k in jobs]
    for process in processes:
        process.start()
    reads = 0
    while any(process.is_alive() for process in processes):
        totals = catalog.sql(
            "SELECT (SELECT count(*) FROM _objects), (SELECT sum(n_objects) FROM events), "
            "(SELECT sum(n_objects) FROM _frames)"
        )
        assert len(set(totals.iloc[0])) == 1, "half of a commit was seen"
        reads += 1
    assert [process.exitcode for process in processes] == [0] * 8
    for name in ("fc", "own0", "own1"):
        whole.match(name, "obs")
    assert signature(catalog) == signature(whole)
    assert catalog.check().empty
    print(f"8 writers and {reads} reads survived")


if __name__ == "__main__":
    os.environ["EVCAT_THREADS"] = "1"
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        {"kills": kills, "full": full, "writers": writers}[sys.argv[1]](
            Path(folder), int(sys.argv[2])
        )
