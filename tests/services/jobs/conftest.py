import pytest

from lysite.storage.database import default_url
from tests.services.jobs.rig import Gate, Rig
from tests.storage.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def new_database(request, tmp_path_factory):
    if request.param == "sqlite":
        return lambda: default_url(tmp_path_factory.mktemp("data"))
    return request.getfixturevalue("postgres").new_database


@pytest.fixture(scope="module")
def shared_rig(new_database, tmp_path_factory):
    with Rig(new_database(), tmp_path_factory.mktemp("rig")) as rig:
        yield rig


@pytest.fixture
def rig(new_database, tmp_path):
    with Rig(new_database(), tmp_path) as rig:
        yield rig


@pytest.fixture
def sqlite_rig(tmp_path):
    with Rig(default_url(tmp_path), tmp_path) as rig:
        yield rig


@pytest.fixture
def gate(monkeypatch):
    return Gate(monkeypatch)
