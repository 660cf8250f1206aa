import shutil

import pytest

from tests.report.building import CHANCES, CONFIG, HOSTILE_PATH, built_home, traffic


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    """Three models and two task types. Tests that change it take `own_team`."""
    events = traffic(CHANCES, sessions=900, path=HOSTILE_PATH)
    return built_home(tmp_path_factory.mktemp("team"), events, CONFIG)


@pytest.fixture
def own_team(team, cli):
    shutil.copytree(team.path, cli.path)
    return cli
