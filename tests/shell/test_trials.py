"""Bad input that is given to the program under work on purpose is no mistake of the model's."""

import pytest

from netlift import judge_shell, read_logs

UNKNOWN = 'Unknown command "nosuchthing" for "shop". Try "shop --help".'
USAGE = "usage: shop [-h] {add,list}\nshop: error: argument command: invalid choice: 'x'"
CRASH = 'Traceback (most recent call last):\n  File "shop.py", line 1\nValueError: invalid value'


def verdict(command, exit_code, output):
    call = {"command": command, "exit_code": exit_code, "output": output}
    return judge_shell([call])["verdict"].item()


@pytest.mark.parametrize(
    ("command", "exit_code", "output"),
    [
        ('go build -o /s/shop ./cmd && /s/shop nosuchthing 2>&1; echo "Exit: $?"', 0, UNKNOWN),
        ("go build -o shop . && ./shop lst", 1, UNKNOWN),
        ("go run ./cmd/shop --bogus", 1, "flag provided but not defined: -bogus"),
        ("cargo run -- --no-such-flag", 2, "error: unexpected argument '--no-such-flag' found"),
        ("target/debug/shop lst", 2, "error: unrecognized subcommand 'lst'"),
        ("python -m shop x; echo $?", 0, USAGE),
        ("uv run shop --mode=invalid", 2, USAGE),
        ("./bin/shop -z; test $? -eq 2", 0, "shop: invalid option -- 'z'"),
        ("./shop x 2>&1 | head -3; echo ${PIPESTATUS[0]}", 0, USAGE),
        (
            "./shop load does-not-exist.csv",
            1,
            "shop: does-not-exist.csv: No such file or directory",
        ),
        ("shop nosuchthing; echo $status", 0, UNKNOWN),
    ],
)
def test_probe_is_not_blamed(command, exit_code, output):
    assert verdict(command, exit_code, output) == ("benign" if exit_code else "ok")


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "expected"),
    [
        ("python tools/shop.py x", 2, USAGE, "model_error"),
        ("git log --bogus; echo $?", 0, "fatal: unrecognized argument: --bogus", "model_error"),
        ("rsync --fast a b; echo $?", 0, "rsync: --fast: unknown option", "model_error"),
        ("npm run lnt; echo $?", 0, 'npm error Missing script: "lnt"', "model_error"),
        ("./shp bogus; echo $?", 0, "bash: ./shp: No such file or directory", "model_error"),
        ("python a.py; echo $?", 0, "python: can't open file 'a.py': No such file", "model_error"),
        ("python shop.py bogus; echo $?", 0, CRASH, "check_failed"),
        ("go build -o shop . && ./shop list", 1, "Error: stock table not found", "check_failed"),
    ],
)
def test_other_faults_are_not_taken_for_probes(command, exit_code, output, expected):
    assert verdict(command, exit_code, output) == expected


def test_logged_probe_is_ok(shared):
    events = read_logs(shared / "cases" / "samples" / "deliberate-error-blamed.jsonl")
    (call,) = events.filter("is_shell").select("tool_input", "exit_code", "stdout").rows()
    assert verdict(*call) == "ok"
