from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

import evcat

settings.register_profile(
    "quick",
    max_examples=20,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],  # Shrinking a catalog's worth of data takes minutes.
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=500, derandomize=False
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real public files, which lies beside the checkout."""
    path = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not path.is_dir():
        pytest.skip("needs the real files in ../shared/data")
    return path


@pytest.fixture
def catalog(tmp_path):
    return evcat.Catalog(tmp_path / "catalog")


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and gives its (exit status, stdout, stderr)."""
    from evcat.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *capsys.readouterr())

    return run
