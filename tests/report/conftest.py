import shutil
from datetime import timedelta
from random import Random

import pytest

from tests.report.building import (
    CHANCES,
    CONFIG,
    FIRST_DAY,
    HOSTILE_PATH,
    NEW,
    OLD,
    PRICES,
    built_home,
    logged,
    replied,
    said,
    traffic,
)


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    """Three models and two task types. Tests that change it take `own_team`."""
    events = traffic(CHANCES, sessions=900, path=HOSTILE_PATH)
    return built_home(tmp_path_factory.mktemp("team"), events, CONFIG)


@pytest.fixture
def own_team(team, cli):
    shutil.copytree(team.path, cli.path)
    return cli


@pytest.fixture(scope="session")
def upgraded(tmp_path_factory):
    """Three people move on 2026-03-07, and do far better. Only the old model has a price."""
    random, events = Random(0), []
    for number in range(180):
        day = number // 15
        model, chance = (OLD, 0.4) if day < 6 else (NEW, 0.95)
        steps = [
            said("tidy the notes"),
            replied("Done.", model, input_tokens=1000, output_tokens=50),
            {"role": "feedback", "feedback": "up" if random.random() < chance else "down"},
        ]
        facts = {"task_type": "coding", "project": f"/home/dev{number % 3}/shop"}
        events += logged(f"s{number}", steps, FIRST_DAY + timedelta(days=day), **facts)
    return built_home(tmp_path_factory.mktemp("upgraded"), events, PRICES)
