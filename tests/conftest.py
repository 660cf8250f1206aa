from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The public logs and labels, which lie beside the checkout and are not part of it."""
    if not (SHARED / "logs").is_dir():
        pytest.skip("the public data in ../shared is absent")
    return SHARED


@pytest.fixture
def cli(tmp_path):
    from tests.homes import Cli

    return Cli(tmp_path / "home")


@pytest.fixture
def logs(tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    return folder


@pytest.fixture(autouse=True, scope="session")
def hashing_key():
    """One key for all homes, so that their tables can be compared."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NETLIFT_KEY", "the key of the tests")
        patch.delenv("NETLIFT_HOME", raising=False)
        yield
