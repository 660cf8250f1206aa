import pytest

from netlift.settings.config import parse_config
from tests.metrics.sessions import (
    build,
    build_from,
    events_of,
    feedback,
    outcome,
    reply,
    tool,
    user,
)

A, B = reply("a"), reply("b")
ASK, CONFIRM, CORRECT, FAIL = user(), user("confirm"), user("correction"), user("failure")
UP, DOWN, STOP = feedback("up"), feedback("down"), feedback("interrupt")

# Each script follows an opening request. A task is "model:state".
CASES = {
    "no reaction": ([A], "a:unjudged"),
    "no reply": ([], ""),
    "confirmed": ([A, CONFIRM], "a:clean"),
    "next request": ([A, ASK, A], "a:clean a:unjudged"),
    "a request that nobody began": ([A, ASK], "a:clean"),
    "confirmed after pushback": ([A, CORRECT, A, CONFIRM], "a:recovered"),
    "next request after pushback": ([A, FAIL, A, ASK, A], "a:moved_on a:unjudged"),
    "left on pushback": ([A, FAIL], "a:abandoned"),
    "left after the fix": ([A, FAIL, A, user("proceed"), A], "a:unconfirmed"),
    "proceed and other change nothing": ([A, user("proceed"), A, user("other"), A], "a:unjudged"),
    "an uncertain turn is no verdict": ([A, user("failure uncertain"), A], "a:unjudged"),
    "a courtesy opens no task": ([A, CONFIRM, A, CONFIRM, A], "a:clean"),
    "tool work opens the next task": ([A, CONFIRM, tool(), A, CONFIRM], "a:clean a:clean"),
    "a repair is no clean task": (
        [A, CONFIRM, A, FAIL, tool(), CONFIRM],
        "a:clean a:recovered",
    ),
    "rejection": ([tool(), feedback("reject"), A, CONFIRM], "a:recovered"),
    "retry": ([A, feedback("retry"), A, UP], "a:recovered"),
    "interrupt, then correction": ([A, STOP, CORRECT, A, CONFIRM], "a:recovered"),
    "interrupt, then request": ([A, STOP, user("another request"), A], "a:moved_on a:unjudged"),
    "interrupt, then the same request": ([A, STOP, ASK, A], "a:unconfirmed"),
    "interrupt before any reply": ([STOP, ASK, A, CONFIRM], "a:clean"),
    "a request that is taken back": ([A, ASK, STOP, CORRECT, A, UP], "a:clean a:clean"),
    "thumbs up, then a request": ([A, UP, ASK, A, DOWN], "a:clean a:abandoned"),
    "the last thumb stands, up": ([A, DOWN, UP, UP], "a:clean"),
    "the last thumb stands, down": ([A, UP, DOWN], "a:abandoned"),
    "thumbs down outranks thanks": ([A, CONFIRM, DOWN], "a:abandoned"),
    "thumbs up outranks a correction": ([A, CORRECT, UP], "a:clean"),
    "thumbs on a courtesy": ([A, CONFIRM, A, UP], "a:clean"),
    "a rated answer is a task": ([A, UP, user("other"), A, DOWN], "a:clean a:abandoned"),
    "thumbs with no prompts": ([A, UP, A, UP, A, DOWN], "a:clean a:clean a:abandoned"),
    "a prompt with no words is no request": ([A, user(None), A, user(""), A], "a:unjudged"),
    "an agent that is always named": (
        [reply(agent_id="bot"), tool("b", agent_id="x"), feedback("up", agent_id="bot")],
        "a:clean",
    ),
    "a request goes to the new model": ([A, ASK, B, CONFIRM], "a:clean b:clean"),
    "tool work goes to the new model": ([A, CONFIRM, tool("b"), FAIL], "a:clean b:abandoned"),
    "the beginner keeps the task": ([A, user("proceed"), B, CONFIRM], "a:clean"),
    "a rescue is not ranked": ([A, FAIL, B, FAIL, B, CONFIRM], "a:abandoned"),
    "a rescuer's next task is its own": ([A, FAIL, B, ASK, B, UP], "a:abandoned b:clean"),
    "a subagent is no switch": ([A, FAIL, tool("b", agent_id="x"), A, CONFIRM], "a:recovered"),
    "an outcome outranks thanks": ([A, CONFIRM, outcome(0)], "a:abandoned"),
    "an outcome outranks a failure report": ([A, FAIL, A, outcome(1)], "a:recovered"),
    "the last outcome stands": ([A, outcome(0), A, outcome(1)], "a:clean"),
    "an outcome after the courtesy": ([A, CONFIRM, A, outcome(0)], "a:abandoned"),
    "an outcome for each task": ([A, outcome(0), ASK, A, outcome(1)], "a:abandoned a:clean"),
    "an outcome on every event": (
        [reply(outcome=0), user(outcome=1), reply(outcome=1)],
        "a:abandoned a:clean",
    ),
    "a rescuer's outcome": ([A, FAIL, B, outcome(1), CONFIRM, B, outcome(1)], "a:abandoned"),
    "an outcome and no steps": ([outcome(1, model="a")], "a:clean"),
    "a model on the prompt only": (
        [reply(None), user(model="b"), reply(None), user("confirm", model="b")],
        "b:clean b:clean",
    ),
    "an unnamed call goes with its reply": ([A, ASK, tool(None), B, UP], "a:clean b:clean"),
    "no model": ([reply(None), CONFIRM], "None:clean"),
}


@pytest.fixture(scope="module")
def tasks():
    return build_from(events_of(*([ASK, *script] for script, _ in CASES.values()))).tasks


@pytest.mark.parametrize("case", CASES)
def test_task_states(tasks, case):
    own = tasks.filter(session_id=f"s{list(CASES).index(case)}")
    found = " ".join(f"{model}:{state}" for model, state in own.select("model", "state").rows())
    assert found == CASES[case][1]


def test_several_events_on_one_reply_are_one_pushback():
    tables = build(ASK, tool(), feedback("reject"), STOP, CORRECT, DOWN, A, CONFIRM)
    assert tables.tasks["pushbacks"].to_list() == [1]


def test_a_log_may_begin_with_an_action():
    assert build(tool(), CONFIRM, tool(), FAIL).tasks["state"].to_list() == ["clean", "abandoned"]


def test_a_fractional_outcome_is_credited_as_it_is():
    segment = build(ASK, A, outcome(0.25), ASK, A, FAIL, A, outcome(0.75)).segments
    assert segment.select("task_success", "first_pass").row(0) == (0.5, 0.125)


def test_the_credit_for_moving_on_is_configuration():
    config = parse_config("[metrics]\nmoved_on_credit = 0.2")
    assert build(ASK, A, FAIL, A, ASK, config=config).segments["task_success"].item() == 0.2
