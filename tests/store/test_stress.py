import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.parametrize(("trial", "n"), [("kills", 8), ("full", 1), ("writers", 2)])
def test_a_catalog_survives(trial, n):
    command = [sys.executable, "-m", "tests.store.stress", trial, str(n)]
    root = Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=900)

    assert done.returncode == 0, done.stderr
    assert "survived" in done.stdout
