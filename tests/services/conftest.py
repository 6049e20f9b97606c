import pytest

from tests.services.hosts import Hosts


@pytest.fixture
def hosts():
    with Hosts() as hosts:
        yield hosts
