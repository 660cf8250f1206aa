import pytest

from tests.judge.servers import serving


@pytest.fixture
def server():
    with serving() as running:
        yield running
