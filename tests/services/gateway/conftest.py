import pytest

from tests.bundles import tiny_bundle
from tests.services.gateway.serving import serving


@pytest.fixture(scope="session")
def model_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    tasks = [("acetylation", "ecoli"), ("succinylation", "ecoli"), ("acetylation", "human")]
    tiny_bundle(tasks=tasks).save(folder / "tiny.lysite")
    tiny_bundle(seed=1).save(folder / "other.lysite")
    return folder


@pytest.fixture(scope="module")
def server_options():
    return {}


@pytest.fixture(scope="module")
def module_server(model_dir, server_options):
    with serving(model_dir, **server_options) as served:
        yield served


@pytest.fixture
def server(module_server, model_dir, monkeypatch):
    """Every test must leave every slot free. Local calls find the same models."""
    monkeypatch.setenv("LYSITE_MODEL_DIR", str(model_dir))
    yield module_server
    module_server.aggregator.released.set()
    module_server.wait_until_idle()
    module_server.aggregator.reset()


@pytest.fixture(params=["grpc", "http"])
def url(request, server):
    return server.url(request.param)
