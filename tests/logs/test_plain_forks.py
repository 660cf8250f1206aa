import json
import random
import uuid

import pytest

from netlift import read_logs
from netlift.intake import plain_forks
from tests.logs.samples import Claude


def by_the_rule(*paths):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plain_forks, "_are_plain", lambda _repeats: False)
        return read_logs(*paths)


@pytest.fixture
def choices(monkeypatch):
    """Whether the shortcut was taken, each time that it was tried."""
    made, are_plain = [], plain_forks._are_plain
    monkeypatch.setattr(
        plain_forks, "_are_plain", lambda it: made.append(are_plain(it)) or made[-1]
    )
    return made


def family(chance):
    """Sessions that each resume or fork an earlier one, at any row."""
    logs = []
    for number in range(4):
        log = Claude(str(uuid.UUID(int=chance.getrandbits(128))), 100 * number)
        if logs:
            parent = chance.choice(logs)
            mark = chance.choice([{}, {"forkedFrom": {"sessionId": parent.session}}])
            copied = parent.rows[: chance.randint(1, 6)]
            log.rows = [row | {"sessionId": log.session} | mark for row in copied]
            if len(copied) > 2 and chance.random() < 0.3:
                log.rows[2]["message"] = json.loads(
                    json.dumps(copied[2]["message"]).replace(
                        "fine", chance.choice(["ok", "splendid"])
                    )
                )
        for _ in range(chance.randint(not logs, 2)):
            log.user("go on").call("make").result("fine")
        logs.append(log)
    return chance.sample(logs, chance.randint(3, 4))


def test_the_shortcut_gives_what_the_rule_gives(save, choices):
    for seed in range(16):
        logs = family(random.Random(seed))
        [folder] = {save(log.rows, f"{seed}/{log.session}").parent for log in logs}
        assert read_logs(folder).equals(by_the_rule(folder)), seed
    assert set(choices) == {True, False}


def test_the_public_logs_take_the_shortcut(shared, choices):
    paths = shared / "logs" / "claude-code", shared / "logs" / "codex"
    assert read_logs(*paths).equals(by_the_rule(*paths))
    assert choices == [True]
