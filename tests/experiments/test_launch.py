import json
import os
import resource
import signal
import subprocess
import sys
from collections import Counter
from datetime import timedelta

import pytest
import tomli_w

from netlift.core.errors import InputError
from netlift.experiments.drawing import Experiment
from netlift.settings.config import parse_config
from tests.experiments.trials import SETTINGS, at

_ECHO = 'printf "%s\\n" "$$" "${NETLIFT_SESSION_ID-none}" "${ORT_DISABLE_TELEMETRY-none}" "$@"'


def configure(cli, command, other=None, **settings):
    arms = {"a": {"model": "m-a", "command": command}, "b": {"model": "m-b"}}
    arms["b"]["command"] = other or command
    cli.configure(tomli_w.dumps({"experiments": {"trial": {**settings, "arms": arms}}}))


def launch(cli, *arguments, python=(), **options):
    command = [sys.executable, *python, "-m", "netlift", "launch", "trial", "--home", cli.path]
    environment = {"PATH": os.defpath, "NETLIFT_SESSION_ID": "of an outer launch"}
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [*command, *arguments], env=environment, text=True, **pipes, **options
    ) as process:
        process.out, process.err = process.communicate()
    return process


def draws(cli):
    return [json.loads(path.read_text()) for path in cli.path.glob("draws/*/*")]


def test_a_launch_becomes_the_command_with_its_arguments_untouched(cli):
    configure(cli, ["sh", "-c", f"{_ECHO}; exit 7", "sh", "--id", "{session_id}"])
    arguments = ["--arm", "x", "--", "$(id) *", "{session_id}", "", "--help"]
    process = launch(cli, "--", *arguments)
    [draw] = draws(cli)
    given = draw["session_id"]
    assert process.out.splitlines() == [str(process.pid), given, "none", "--id", given, *arguments]
    assert (process.returncode, process.err) == (7, "")
    assert "$(id)" not in json.dumps(draw)


def test_the_agent_gets_the_signals_that_python_ignores(cli):
    configure(cli, ["sh", "-c", "kill -PIPE $$"])
    assert launch(cli).returncode == -signal.SIGPIPE


def test_a_named_arm_gets_no_new_session_id(cli):
    command = ["sh", "-c", _ECHO, "sh", "--id", "{session_id}", "--also={session_id}", "-v"]
    configure(cli, command, ["not-installed"])
    process = launch(cli, "--arm", "a", "--", "--resume")
    assert process.out.splitlines()[1:] == ["none", "none", "-v", "--resume"]
    assert [draw["kind"] for draw in draws(cli)] == ["named"]


def test_a_launch_loads_no_heavy_library_and_takes_no_lock(cli):
    configure(cli, ["true"])
    with (cli.path / "netlift.toml").open("a") as file:
        file.write("[privacy.patterns]\nticket = 'T-\\d+'\n")
    with cli.home.run_lock():
        process = launch(cli, python=["-X", "importtime"])
    loaded = {line.split("|")[-1].strip() for line in process.err.splitlines()}
    assert process.returncode == 0 and "msgspec" in loaded
    assert not loaded & {"polars", "numpy", "duckdb", "pyarrow", "dagster", "importlib.metadata"}


def test_a_missing_program_in_any_arm_stops_every_launch(cli):
    configure(cli, ["echo", "started"], ["claude-x --model m"])
    process = launch(cli)
    assert (process.returncode, process.out, draws(cli)) == (2, "", [])
    assert "arms.b.command: 'claude-x --model m' is no program" in process.err


def test_no_agent_starts_on_a_full_disk(cli):
    configure(cli, ["echo", "started"])
    process = launch(cli, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)))
    assert (process.returncode, process.out, draws(cli)) == (1, "", [])
    assert "the disk is full" in process.err


def test_assign_gives_a_key_one_arm_and_records_it_once(cli):
    cli.configure(SETTINGS)
    model = cli("assign", "trial", "s1").out.strip()
    again = json.loads(cli("assign", "trial", "s1", "--format", "json").out)
    [draw] = draws(cli)
    assert (draw["model"], again["model"], again["propensity"]) == (model, model, 0.5)
    assert "It has: trial" in cli("assign", "trail", "s1", expect=2).err
    assert "key" in cli("assign", "trial", " ", expect=2).err


@pytest.mark.parametrize(("unit", "arms"), [("day", 2), ("user", 1)])
def test_a_person_keeps_their_arm_for_the_unit(cli, unit, arms):
    cli.configure(SETTINGS.replace('"session"', f'"{unit}"'))
    trial = Experiment.open(cli.path, "trial")
    days = [
        {trial.choose_arm("ann", at(minute) + timedelta(days=day)) for minute in (0, 300, 800)}
        for day in range(30)
    ]
    assert {len(day) for day in days} == {1}
    assert len(set().union(*days)) == arms


def test_arms_are_drawn_by_weight(cli):
    cli.configure(SETTINGS + "weight = 3\n")
    trial = Experiment.open(cli.path, "trial")
    counts = Counter(trial.draw_for_key(f"s{number}").arm for number in range(2000))
    assert counts["codex"] == pytest.approx(1500, abs=60)


def test_only_the_unit_arms_and_shares_make_a_new_experiment():
    def version(old="", new=""):
        return parse_config(SETTINGS.replace(old, new)).experiments["trial"].version

    assert version() == version("0.1", "0.2") == version("command", "weight = 4\ncommand")
    changes = [('"session"', '"day"'), ('"codex", ', '"codex", "-q", '), ("arms.opus", "arms.o")]
    assert len({version(), *(version(*change) for change in changes)}) == 4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"session"', '"week"', "experiments.trial.unit"),
        ("0.1", "5", "experiments.trial: min_gain is a fraction"),
        ("min_gain = 0.1", 'metric = "speed"', "experiments.trial.metric: there is no metric"),
        ('model = "gpt-5.6"', 'model = "g"\nweight = 0', "experiments.trial.arms.codex.weight"),
        ('model = "claude-opus-4-6"', "", "experiments.trial.arms.opus: .*`model`"),
        ('["codex", "--model", "gpt-5.6"]', '"codex"', "experiments.trial.arms.codex.command"),
        ("{session_id}", "{session-id}", "arms.opus: command: {session-id} is not filled in"),
        ("trial.arms.codex", "other.arms.codex", "needs two or more"),
        ("experiments.trial", 'experiments."../x"', "a name is up to"),
    ],
)
def test_a_bad_setting_is_named(old, new, message):
    with pytest.raises(InputError, match=message):
        parse_config(SETTINGS.replace(old, new))
