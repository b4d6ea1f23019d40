import pytest

import evcat
from tests.tables.cases import matched, weather


@pytest.fixture(scope="session")
def storms(tmp_path_factory):
    """A catalog to read, with the one comparison `fc`."""
    forecast, observed = weather()
    return matched(evcat.Catalog(tmp_path_factory.mktemp("storms")), observed, fc=forecast)
