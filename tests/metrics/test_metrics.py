"""Each metric on a small session, worked out by hand."""

import pytest

from netlift.core.metrics import BUILT_IN_METRICS
from netlift.settings.config import parse_config
from tests.metrics.sessions import (
    build_from,
    edit,
    events_of,
    feedback,
    mistake,
    outcome,
    reply,
    shell,
    tool,
    user,
)

A, B, ASK = reply("a"), reply("b"), user()
CONFIRM, CORRECT, FAIL = user("confirm"), user("correction"), user("failure")
NEXT = user("now add more")
LONG = reply(input_tokens=20_000)
QUESTION = user("other where is the invoice number printed?")
FAILING_TESTS = shell("pytest", 1, "=== 1 failed in 0.2s ===")
OFFLINE = shell("curl https://example.org", 6, "curl: (6) Could not resolve host: example.org")
TIMED_OUT = shell("npm test", None, "Command timed out after 2m", tool_status="timeout")

# clean, recovered, moved on, clean, and abandoned.
FIVE_TASKS = [
    *(ASK, A, CONFIRM),
    *(ASK, A, CORRECT, A, CONFIRM),
    *(ASK, A, FAIL, A),
    *(ASK, A),
    *(ASK, A, FAIL),
]
PRICED = [
    *(ASK, reply(input_tokens=1000, cached_tokens=600, output_tokens=100, second=30)),
    *(user("failure", second=500), reply(input_tokens=2000, output_tokens=200, second=520)),
    user("confirm", second=900),
    reply(input_tokens=9999, second=901),
    *(user(second=1000), reply(input_tokens=500, cache_write_tokens=500, second=1010)),
]
PRICES = "[models.a.prices]\ninput = 10\noutput = 50\ncached_input = 1\ncache_write = 12.5"

# (metric, behaviour): the script, then each segment's numerator and denominator.
CASES = {
    ("first_pass", "counts clean tasks"): (FIVE_TASKS, (2, 5)),
    ("task_success", "gives half for moving on"): (FIVE_TASKS, (3.5, 5)),
    ("task_success", "is null with no reaction"): ([ASK, A], None),
    ("confirmed_success", "leaves out next requests"): (FIVE_TASKS, (2, 3)),
    ("confirmed_success", "counts outcomes"): ([ASK, A, outcome(0.75)], (0.75, 1)),
    ("confirmed_success", "keeps a thumbs-down that a request follows"): (
        [ASK, A, feedback("down"), ASK, A, feedback("down"), A, ASK, A, feedback("up")],
        (1, 2),
    ),
    ("steerability", "is null where words are not logged"): ([user(None), A, user(None)], None),
    ("shell_reliability", "is null where results are not logged"): (
        [ASK, shell(exit_code=None, stdout=None, tool_status=None)],
        None,
    ),
    ("shell_recovery", "takes no unrelated call for a fix"): (
        [ASK, mistake(), shell("git log --oneline"), shell("ls")],
        (0, 1),
    ),
    ("shell_recovery", "takes no other agent's call for a fix"): (
        [ASK, mistake(), shell(agent_id="x")],
        (0, 1),
    ),
    ("shell_recovery", "is null where commands are not logged"): (
        [ASK, shell(None, 2, "bash: syntax error near unexpected token `('"), shell(None)],
        None,
    ),
    ("seconds_to_success", "uses durations where a reply is stamped at its start"): (
        [ASK, reply(second=0.01, duration_ms=4000), CONFIRM],
        (4, 1),
    ),
    ("seconds_to_success", "is null where time runs backwards"): (
        [ASK, reply(second=-5), CONFIRM],
        None,
    ),
    ("invented_tool_rate", "reads the words of a failed call"): (
        [
            ASK,
            tool(tool_status=None, stderr="Error: No such tool available: teleport"),
            tool(tool_status="error", stdout="Tool 'teleport' not found"),
            tool(tool_status="error", stdout="File not found"),
            tool(stdout="Unknown tool makers of the Bronze Age"),
        ],
        (2, 4),
    ),
    ("approval_rate", "counts confirm and proceed"): (
        [ASK, A, user("proceed"), A, FAIL, A, CONFIRM, A, ASK],
        (2, 4),
    ),
    ("lasting_success", "looks at the next turn only"): (
        [ASK, A, CONFIRM, A, FAIL, tool(), CONFIRM, A, ASK, A, FAIL],
        (1, 2),
    ),
    ("lasting_success", "sees a failure after a thumb"): ([ASK, A, feedback("up"), FAIL], (0, 1)),
    ("sentiment", "leaves out neutral turns"): (
        [ASK, A, user("complaint"), A, user("complaint"), A, ASK, A, user("praise")],
        (1, 3),
    ),
    ("steerability", "counts the opener"): ([ASK, A, CORRECT, A, FAIL, A, CONFIRM], (3, 4)),
    ("steerability", "is null with no follow-up"): ([ASK, A], None),
    ("steerability", "blames the model being answered"): (
        [ASK, A, CORRECT, B, CORRECT, B, ASK, B, CONFIRM],
        (1, 2),
        (1, 1),
    ),
    ("correction_uptake", "skips asides and silence"): (
        [ASK, A, CORRECT, A, user("other"), A, CORRECT, A, ASK, A, CORRECT, A],
        (1, 2),
    ),
    ("correction_uptake", "sees an interrupt"): (
        [ASK, A, CORRECT, A, feedback("interrupt")],
        (0, 1),
    ),
    ("correction_uptake", "does not credit a rescue"): ([ASK, A, CORRECT, B, CONFIRM], None, None),
    ("shell_reliability", "counts only the model's own calls that ran"): (
        [
            user("Please run `git status --wat`, then fix it."),
            *(mistake("--wat"), mistake(), shell(), FAILING_TESTS, OFFLINE),
            shell("make clean", None, tool_status="not_run"),
        ],
        (2, 3),
    ),
    ("shell_reliability", "takes in subagents on the same model only"): (
        [ASK, shell(), mistake(agent_id="x"), mistake(agent_id="y", model="b"), A],
        (1, 2),
    ),
    ("shell_recovery", "needs no help from the user"): (
        [ASK, mistake(), shell(), mistake(), A, FAIL, shell()],
        (1, 2),
    ),
    ("planning_consistency", "finds a repeated failure"): (
        [ASK, mistake(), mistake(), mistake(), NEXT, mistake(), mistake(), shell()],
        (1, 2),
    ),
    ("planning_consistency", "allows tests between edits"): (
        [ASK, FAILING_TESTS, edit("1", "2"), FAILING_TESTS, edit("2", "3"), FAILING_TESTS],
        (1, 1),
    ),
    ("planning_consistency", "finds an edit undone and redone"): (
        [ASK, edit("x", "y"), edit("y", "x"), edit("x", "y"), NEXT, edit("x", "y"), edit("y", "x")],
        (1, 2),
    ),
    ("planning_consistency", "follows whole files"): (
        [ASK, *(tool(name="Write", arguments={"path": "f", "content": c}) for c in "xyxy")],
        (0, 1),
    ),
    ("planning_consistency", "follows patches"): (
        [
            ASK,
            *(
                tool(name="apply_patch", tool_input=f"*** Begin Patch\n*** Update File: f\n{lines}")
                for lines in ("-x\n+y", "-y\n+x", "-x\n+y")
            ),
        ],
        (0, 1),
    ),
    ("planning_consistency", "is null with no tools"): ([ASK, A, CONFIRM], None),
    ("context_memory", "starts at a long context"): (
        [ASK, A, user("reminder"), LONG, user("reminder"), LONG, QUESTION, LONG, QUESTION],
        (1, 3),
    ),
    ("context_memory", "forgives a prompt sent again after an interrupt"): (
        [QUESTION, LONG, feedback("interrupt"), QUESTION],
        (1, 1),
    ),
    ("context_memory", "measures the text where tokens are not logged"): (
        [ASK, reply(text="word " * 9000), user("reminder")],
        (0, 1),
    ),
    ("feedback_sensitivity", "follows complaints and polite refusals"): (
        [ASK, A, user("complaint"), A, FAIL, A, user("No thanks, other"), A, ASK],
        (1, 2),
    ),
    ("turns_to_success", "spends on unjudged tasks too"): (PRICED, (3, 1)),
    ("turns_to_success", "keeps spending with no success"): ([ASK, A, FAIL], (1, 0)),
    ("seconds_to_success", "leaves out the person's time"): (PRICED, (30 + 20 + 10, 1)),
    ("seconds_to_success", "uses durations in undated logs"): (
        [user(is_undated=True), reply(is_undated=True, duration_ms=1500), CONFIRM],
        (1.5, 1),
    ),
    ("tokens_to_success", "leaves out a courtesy"): (PRICED, (1100 + 2200 + 500, 1)),
    ("tokens_to_success", "is null where tokens are not logged"): ([ASK, A, CONFIRM], None),
    ("cost_to_success", "prices the cache apart"): (PRICED, ((9600 + 30_000 + 6250) / 1e6, 1)),
    ("cost_to_success", "prices one-hour cache writes at twice the input"): (
        [ASK, reply(input_tokens=100, cache_write_tokens=100, cache_write_1h_tokens=40), CONFIRM],
        ((60 * 12.5 + 40 * 20) / 1e6, 1),
    ),
    ("cost_to_success", "is null with no price"): ([ASK, reply("b", input_tokens=5), ASK], None),
    ("timeout_rate", "counts shell calls"): ([ASK, TIMED_OUT, shell(), tool()], (1, 2)),
    ("invented_tool_rate", "counts every call"): (
        [ASK, tool(name="Teleport", tool_status="unknown_tool"), shell(), tool()],
        (1, 3),
    ),
    ("risky_command_rate", "counts a refused command but not a dictated one"): (
        [
            user("git reset --hard"),
            *(shell("git reset --hard"), shell()),
            shell("git push --force origin main", None, tool_status="not_run"),
        ],
        (1, 2),
    ),
    ("interruption_rate", "counts a reply once"): (
        [ASK, tool(), feedback("reject"), feedback("interrupt"), CORRECT, A, ASK, A],
        (1, 3),
    ),
    ("interruption_rate", "takes no cancelled call for a reply"): (
        [ASK, A, feedback("interrupt"), tool(tool_status="not_run"), feedback("reject")],
        (1, 1),
    ),
    ("context_memory", "takes no error pasted twice for a repeat"): (
        [ASK, *(LONG, user("failure KeyError: no column named total")) * 2],
        (2, 2),
    ),
    ("interruption_rate", "is null when nobody attends"): ([tool(), A], None),
}


@pytest.fixture(scope="module")
def segments():
    events = events_of(*(script for script, *_ in CASES.values()))
    return build_from(events, parse_config(PRICES)).segments


@pytest.mark.parametrize(("metric", "behaviour"), CASES)
def test_metric(segments, metric, behaviour):
    own = segments.filter(session_id=f"s{list(CASES).index((metric, behaviour))}")
    expected = [
        (*part, part[0] / part[1] if part[1] else None) if part else (None, None, None)
        for part in CASES[metric, behaviour][1:]
    ]
    assert own.select(f"{metric}_numerator", f"{metric}_denominator", metric).rows() == expected


def test_every_metric_is_worked_out():
    assert {metric for metric, _ in CASES} == {metric.name for metric in BUILT_IN_METRICS}
