import pytest

from netlift.failures.error_lines import error_lines, normalised
from netlift.settings.shell import ShellSettings
from tests.failures.events import call


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            "cat: a/b.txt: No such file or directory",
            "ls: cannot access 'c': No such file or directory",
        ),
        ("bash: line 3: yq: command not found", "zsh:1: command not found: yq"),
        ("fatal: bad object 3fa9c01d", "fatal: bad object 77e1b2aa90"),
        ("tar: unrecognized option '--zip'", "tar: unrecognized option '--fast'"),
        ("Command timed out after 2m 0s", "Command timed out after 45s"),
    ],
)
def test_errors_that_differ_in_particulars_are_one(one, other):
    assert normalised(one) == normalised(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("bash: yq: command not found", "bash: cargo: command not found"),
        ("ImportError: No module named 'yaml'", "ImportError: No module named 'lxml'"),
        ("server said 429 Too Many Requests", "server said 503 Too Many Requests"),
    ],
)
def test_errors_that_need_different_fixes_stay_apart(one, other):
    assert normalised(one) != normalised(other)


def test_the_line_is_the_one_that_decided_the_verdict():
    output = "ok\nsed: gone.py: No such file or directory\nlog.py:3: raise error\n"
    calls = [call("", reason="missing_path", output=output), call("", reason="retired_rule")]
    assert error_lines(calls, ShellSettings()) == ["sed: gone.py: No such file or directory", ""]
