import pytest

from netlift.experiments.starter import create_experiment
from tests.experiments.trials import worked


def commands(cli, name="trial"):
    return [" ".join(arm.command) for arm in cli.home.config.experiments[name].arms.values()]


def test_the_offered_command_writes_arms_for_the_agents_in_use(cli, logs):
    for number in range(6):
        worked(logs, f"old-{number}", "codex", -40 * 24 * 60 + number * 60, model="gpt-4")
    for number in range(3):
        worked(logs, f"opus-{number}", "opus", number * 60, model="claude-opus-4-6[1m]")
    worked(logs, "codex", "codex", 300)
    offer = cli("run", logs).out.partition("netlift experiment")
    assert "at your pace" in " ".join(offer[0].split())
    command = (offer[1] + offer[2]).split("\n")[0].split()
    assert command[:4] == ["netlift", "experiment", "trial", "--create"]
    assert "at your pace" in " ".join(cli(*command[1:]).out.split())
    cli("experiment", "default", "--create")
    assert commands(cli) == commands(cli, "default")
    gains = {each.min_gain for each in cli.home.config.experiments.values()}
    assert gains == {float(command[-1])} and float(command[-1]) > 0.1
    assert commands(cli) == [
        "claude --model claude-opus-4-6[1m] --session-id {session_id}",
        "codex --model gpt-5.6",
    ]
    assert "netlift experiment trial\n" in cli("leaderboard").out


@pytest.mark.parametrize("before", [b"", b"# mine", b"\xef\xbb\xbf[pipeline]\r\nreaders = 1\r\n"])
def test_the_rest_of_the_file_stays_as_it_is(cli, before):
    cli.configure("")
    (cli.path / "netlift.toml").write_bytes(before)
    create_experiment(cli.home, "a.b", ["gemini-3-pro", "opencode=gemini-3-pro"], {"unit": "day"})
    assert (cli.path / "netlift.toml").read_bytes().startswith(before)
    assert commands(cli, "a.b") == [
        "gemini --model gemini-3-pro --session-id {session_id}",
        "opencode --model google/gemini-3-pro",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name two models"),
        ("--models gpt-5 gpt-5", "would be the same"),
        ("--models gpt-5 OTHER_MODEL", "in place of OTHER_MODEL"),
        ("--models gpt-5 codex=--yolo", "not the name of a model"),
        ("--models gpt-5 opencode=atlas", "needs the provider"),
        ("--models gpt-5 o3 --metric speed", "no metric 'speed'"),
    ],
)
def test_a_bad_choice_writes_nothing(cli, arguments, message):
    assert message in cli("experiment", "trial", "--create", *arguments.split(), expect=2).err
    assert not cli.path.exists()
