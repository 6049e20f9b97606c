import pytest

from tests.bundles import tiny_bundle


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Reading a table needs no trained model."""
    path = tmp_path_factory.mktemp("model") / "tiny.lysite"
    tasks = [("acetylation", "ecoli"), ("succinylation", "ecoli"), ("malonylation", "human")]
    tiny_bundle(tasks=tasks).save(path)
    return path
