"""Pairs of loud and silenced commands, written here and run by a real bash."""

import os
import shutil
import subprocess

import pytest

from netlift import judge_shell

pytestmark = pytest.mark.skipif(
    not (shutil.which("bash") and shutil.which("git")), reason="needs bash and git"
)

# In each command, PATH is the path and QUIET is where a silencer goes.
REDIRECTS = ["2>/dev/null", "2> /dev/null", "2>&-"]
SILENT_REDIRECTS = ["&>/dev/null", ">/dev/null 2>&1"]
SWALLOWERS = ["|| true", "|| :", "|| echo none"]
BOTH = ["2>/dev/null || true", "2>/dev/null || echo none"]
READS = [
    "cat PATH QUIET",
    "head -5 PATH QUIET",
    "wc -l PATH QUIET",
    "sed -n 1,9p PATH QUIET",
    "cd . && tail PATH QUIET",
    "git show HEAD:PATH QUIET",
]
CHANGES = ["cp PATH copy QUIET", "git add PATH QUIET", "source PATH QUIET"]
SEARCHES = ["grep -n true PATH QUIET", "diff PATH a.sh QUIET"]
IN_LONGER_LINES = [
    "cat PATH QUIET | head",
    "cat PATH QUIET && echo read",
    "cp a.sh a.sh.old; rm PATH.old QUIET && echo removed",
    "echo '== one'; cat PATH QUIET; echo '== two'; cat a.sh",
    "cat a.sh; echo ---; head PATH QUIET | tail",
]
QUESTIONS = ["ls PATH QUIET", "ls -la PATH QUIET | head", "find PATH QUIET", "stat PATH QUIET"]
# Silenced, these leave no trace of the wrong path.
TRACELESS = ["grep true PATH QUIET | head", "cat PATH QUIET | grep x", "cat PATH QUIET; cat a.sh"]
ALTERNATIVES = ["cat PATH QUIET || cat a.sh", "if cat PATH QUIET; then echo read; fi"]

EVERY_SILENCER = [*REDIRECTS, *SILENT_REDIRECTS, *SWALLOWERS, *BOTH]
BLAMED = [
    *((command, EVERY_SILENCER) for command in READS),
    *((command, [*REDIRECTS, *SILENT_REDIRECTS, *SWALLOWERS, BOTH[1]]) for command in CHANGES),
    *((command, [*REDIRECTS, *SILENT_REDIRECTS, *SWALLOWERS]) for command in SEARCHES),
    *((command, REDIRECTS) for command in IN_LONGER_LINES),
]
EXCUSED = [
    *((command, EVERY_SILENCER) for command in (*QUESTIONS, "rm PATH.old QUIET")),
    *((command, REDIRECTS) for command in (*TRACELESS, *ALTERNATIVES)),
]


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LC_ALL": "C"}

    def run(command):
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        output = done.stdout + done.stderr
        return {"command": command, "exit_code": done.returncode, "output": output}

    commit = "git -c user.name=a -c user.email=a@example.com commit -qm a"
    assert run(f"echo true > a.sh && git init -q && git add . && {commit}")["exit_code"] == 0

    def judge(command, path, silencers):
        lines = (command.replace("PATH", path).replace("QUIET", quiet) for quiet in silencers)
        judged = judge_shell([run(line) for line in lines])
        return dict(zip(silencers, judged["verdict"], strict=True))

    return judge


@pytest.mark.parametrize(("command", "silencers"), BLAMED)
def test_wrong_path_is_blamed_loud_or_silenced(verdicts, command, silencers):
    silencers = ["", "2>&1", *silencers]
    assert verdicts(command, "b.sh", silencers) == dict.fromkeys(silencers, "model_error")


@pytest.mark.parametrize(
    "command",
    [
        "cd PATH QUIET && python3 main.py",
        "cd PATH QUIET && make",
        "bash PATH QUIET",
        "git checkout PATH QUIET",
        "mkdir PATH/a QUIET",
        "touch PATH/a QUIET",
        "cut -f1 PATH QUIET",
        "tar xf PATH QUIET",
    ],
)
def test_exit_code_shows_the_silenced_path(verdicts, command):
    assert set(verdicts(command, "b.sh", ["", *REDIRECTS]).values()) == {"model_error"}


@pytest.mark.parametrize(("command", "silencers"), EXCUSED)
def test_wrong_path_is_excused_loud_or_silenced(verdicts, command, silencers):
    # The metrics count these two verdicts alike.
    assert set(verdicts(command, "b.sh", ["", "2>&1", *silencers]).values()) <= {"ok", "benign"}


@pytest.mark.parametrize("command", [command for command, _ in BLAMED])
def test_right_path_is_never_blamed(verdicts, command):
    assert set(verdicts(command, "a.sh", ["", *EVERY_SILENCER]).values()) == {"ok"}


@pytest.mark.parametrize(
    "command",
    [
        "grep false a.sh QUIET",
        "[ -f PATH ] && cat PATH QUIET",
        "[ -f PATH ] && cat PATH QUIET | head",
        "[ -f PATH ] && cat PATH QUIET || echo none",
        "ls PATH QUIET && cat PATH QUIET",
        "if [ -f PATH ]; then cat PATH QUIET; echo end; fi",
        "sed -n /false/p a.sh QUIET | head",
        "tail -n +5 a.sh QUIET | head",
        "cat a.sh QUIET | head > copy",
        "git diff --quiet HEAD QUIET || echo changed",
    ],
)
def test_nothing_printed_for_another_cause_is_not_blamed(verdicts, command):
    assert set(verdicts(command, "b.sh", ["", *REDIRECTS]).values()) <= {"ok", "benign"}


@pytest.mark.parametrize(
    ("command", "is_blamed"),
    [("ls docs/*.md", False), ("ls $DOCS/*.md", False), ("cat docs/*.md", True)],
)
def test_pattern_that_zsh_cannot_match_is_judged_like_a_path(command, is_blamed):
    output = "zsh: no matches found: docs/*.md"
    calls = [
        {"command": f"{command} {quiet}", "exit_code": int("||" not in quiet), "output": output}
        for quiet in ("", *EVERY_SILENCER)
    ]
    assert set(judge_shell(calls)["verdict"] == "model_error") == {is_blamed}
