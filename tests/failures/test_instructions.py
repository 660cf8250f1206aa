import pytest

from netlift.failures.instructions import (
    _instructions,
    is_standing_rule,
    known_instruction,
    stated_rule,
)

PUSHBACK = {
    "ruff reports three errors in cart.py": "linter",
    "two of the tests are still failing": "test suite",
    "CI is red on your branch": "build",
    "please don't push anything": "Do not commit",
    "that duplicates the retry logic in client.py": "existing helper",
    "we don't need backwards compatibility here": "old code",
    "this is way over-engineered": "simplest",
    "why did you delete my fixtures": "only what was asked",
    "don't implement it yet": "answer it and wait",
    "did you even try it?": "running it yourself",
    "that test doesn't really check the total": "real behaviour",
    "the docstring is now misleading": "true to the code",
    "the summary is too wordy": "briefly",
    "stop guessing at the flag names": "Do not guess",
    "do not hardcode the port": "cause of a fault",
}


def test_each_instruction_is_reached_by_its_kind_of_pushback():
    found = {text: known_instruction(text) for text in PUSHBACK}
    assert all(PUSHBACK[text] in line for text, line in found.items())
    assert set(found.values()) == set(_instructions())


@pytest.mark.parametrize(
    "text",
    [
        "make the header smaller",
        "the linter is fine. Login fails",
        "the list shows duplicate rows",
        "use DRY_RUN for that",
    ],
)
def test_other_pushback_gets_no_instruction(text):
    assert known_instruction(text) is None


@pytest.mark.parametrize(
    ("text", "rule", "is_standing"),
    [
        ("That broke it. No, use pnpm and not npm.", "use pnpm and not npm.", False),
        ("Don't touch that. Never edit generated files!", "Never edit generated files!", True),
        ("wrap at 80 from now on", "wrap at 80 from now on", True),
        ("In future, ask me first", "In future, ask me first", True),
        ("always address me formally", "always address me formally", True),
    ],
)
def test_a_stated_rule_is_cut_from_its_message(text, rule, is_standing):
    assert (stated_rule(text), is_standing_rule(rule)) == (rule, is_standing)


@pytest.mark.parametrize(
    "text",
    [
        *("always returns an empty page", "never mind, go on", "don't we have one?", "no", ""),
        "if it might be needed in the future, add a comment",
    ],
)
def test_a_report_or_a_question_is_no_rule(text):
    assert stated_rule(text) is None
