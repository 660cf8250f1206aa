from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The public logs and labels, which lie beside the checkout and are not part of it."""
    if not (SHARED / "logs").is_dir():
        pytest.skip("the public data in ../shared is absent")
    return SHARED
