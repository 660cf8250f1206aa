import pytest

from netlift.failures.fixes import find_fix, fix_commands
from tests.failures.events import call, turn


def fix_of(failed, *later):
    sitting = [call(failed, "model_error"), *(call(c) if isinstance(c, str) else c for c in later)]
    at = find_fix(sitting, 0)
    return at and fix_commands(sitting, 0, at)


@pytest.mark.parametrize(
    ("failed", "fix"),
    [
        ("cat lib/parser.rb", "cat src/lib/parser.rb"),
        ("ls site/(shop)/cart", "ls 'site/(shop)/cart'"),
        ("tox", "uvx tox"),
        ("gti status", "git status"),
        ("df --humane", "df -h"),
        ("eslint src --output-style=compact", "eslint src"),
        ("cat posts/welcome.md", "cat posts/2026-01-07-welcome.md"),
        ("wc --words 'some plain words'", "echo 'some plain words' | wc --words"),
        ("print(totl", "print(total)"),
        ("python train.py", "python3 train.py"),
        ("tar --gzipped -cf out.tgz docs", "tar --gzip -cf out.tgz docs"),
        ("wget http://files.test/a?b=1 | tail -3", "wget 'http://files.test/a?b=1'"),
    ],
)
def test_the_fix_is_found_past_the_calls_that_looked_around(failed, fix):
    assert fix_of(failed, "pwd", "ls src", call(failed, "model_error"), fix) == fix


@pytest.mark.parametrize(
    ("failed", "other"),
    [
        ("head -n 40 src/basket.py", "head -n 40 src/invoice.py"),
        ("head -n 40 a.py", "head -n 40 b.py"),
        ("cat 01-intro.md", "cat 02-usage.md"),
        ("cat notes.txt", "find . -name notes.txt"),
        ("git commit -m 'Add the tests'", "git log --oneline"),
        ("cd /srv/long/shared/folder && make deploy", "cd /srv/long/shared/folder && make clean"),
    ],
)
def test_a_call_about_something_else_is_no_fix(failed, other):
    assert fix_of(failed, other) is None


def test_neither_a_persons_help_nor_a_subagents_call_is_a_fix():
    assert fix_of("cat a/plan.md", turn("it is in b"), "cat b/plan.md") is None
    assert fix_of("cat a/plan.md", call("cat b/plan.md", agent_id="helper")) is None


def test_a_command_that_worked_unchanged_comes_with_what_prepared_for_it():
    fix = fix_of("cp plan.md out/", "ls", "mkdir out", "cp plan.md out/")
    assert fix == "mkdir out\ncp plan.md out/"
