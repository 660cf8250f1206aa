"""Tasks in coding sessions: commands, wrap-ups, plans, skills and the task model."""

import polars as pl
import pytest

from netlift.intent.classifier import Classifier
from netlift.metrics.build import build_tasks, build_user_turns
from netlift.metrics.timeline import Timeline
from netlift.metrics.turn_effects import labelled_turns
from netlift.metrics.turn_features import features_of
from netlift.settings.config import Config
from netlift.settings.intent import IntentSettings
from tests.metrics.sessions import (
    START,
    LabelReader,
    build,
    build_from,
    events_of,
    feedback,
    parts,
    reply,
    shell,
    tool,
    user,
)


class SureReader(LabelReader):
    """Its labels stand, as a person's do."""

    def _labels(self, words):
        return super()._labels(words) | {"confidence": 1.0}


def command(name, arguments=""):
    text = f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"
    return {"role": "system", "text": text}


A, B, SAID = shell(), shell(model="b"), reply()
ASK, NEXT, COMMIT = user("fix the parser"), user("now add a changelog"), user("commit this")
FAIL, CONFIRM, GO_ON = user("failure"), user("confirm"), user("proceed")
STOP, DENY = feedback("interrupt"), feedback("reject")
PLAN = tool(name="ExitPlanMode")
HANDOFF = {"role": "system", "text": "Implement the following plan:\n\n# Parser"}

# A task is "model:state:ended_by".
CASES = {
    "a request that is stopped and sent again is one task": (
        [ASK, A, NEXT, A, STOP, NEXT, A],
        "a:clean:request a:unjudged:sitting_end",
    ),
    "so is a command": (
        [command("review"), A, STOP, command("review"), A],
        "a:unjudged:sitting_end",
    ),
    "a command that is run twice is two": (
        [command("review", "1"), A, command("review", "1"), A],
        "a:clean:request a:unjudged:sitting_end",
    ),
    "a commit accepts": ([ASK, A, COMMIT, A], "a:clean:wrap_up"),
    "a push and a pull request open nothing": (
        [ASK, A, FAIL, A, COMMIT, A, user("push it"), A, user("open a PR"), A],
        "a:recovered:wrap_up",
    ),
    "a commit made unasked": ([ASK, A, shell("git commit -m x"), SAID], "a:unjudged:sitting_end"),
    "a command to commit": ([ASK, A, command("git:commit-push"), A], "a:clean:wrap_up"),
    "a Codex skill to commit": ([ASK, A, user("$commit"), A], "a:clean:wrap_up"),
    "the same from its app": ([ASK, A, user("[$commit](/s/SKILL.md)"), A], "a:clean:wrap_up"),
    "a Codex skill that asks for work": (
        [ASK, A, user("$pack:autopilot the other half"), A],
        "a:clean:request a:unjudged:sitting_end",
    ),
    "pasted code is no skill": ([ASK, A, user("$user = failure"), A], "a:unconfirmed:sitting_end"),
    "a menu, and the choice from it": (
        [command("pick"), A, SAID, user("proceed with 4"), A, COMMIT, A],
        "a:clean:wrap_up",
    ),
    "a sitting that only commits": ([COMMIT, A, SAID], ""),
    "a request after that": ([COMMIT, A, ASK, A], "a:unjudged:sitting_end"),
    "a greeting is no task": ([user("hi"), SAID, ASK, A, CONFIRM], "a:clean:confirm"),
    "a failure after the commit": ([ASK, A, COMMIT, A, FAIL, A], "a:unconfirmed:sitting_end"),
    "work after thanks is the same task": ([ASK, A, CONFIRM, A, GO_ON, A], "a:clean:confirm"),
    "thanks and a request": (
        [ASK, A, FAIL, A, user("perfect, now add confirm dialogs"), SAID],
        "a:recovered:confirm a:unjudged:sitting_end",
    ),
    "the fix ends the log": ([ASK, A, FAIL, A], "a:unconfirmed:sitting_end"),
    "pushback ends the log": ([ASK, A, FAIL], "a:abandoned:unanswered_pushback"),
    "giving up": ([ASK, A, user("ugh, forget it"), SAID], "a:abandoned:give_up"),
    "a revert, then its commit": (
        [ASK, A, user("revert that"), A, COMMIT, A],
        "a:abandoned:revert",
    ),
    "a revert, then a second try": (
        [ASK, A, user("undo it"), A, GO_ON, A, CONFIRM],
        "a:recovered:confirm",
    ),
    "commands open tasks": (
        [command("review", "12"), A, command("fix-issue", "7"), A, FAIL, A],
        "a:clean:request a:unconfirmed:sitting_end",
    ),
    "housekeeping": ([ASK, A, command("compact"), SAID, GO_ON, A], "a:unjudged:sitting_end"),
    "a command with no answer": ([ASK, A, command("deploy")], "a:unjudged:sitting_end"),
    "a command's own model": (
        [ASK, A, FAIL, A, command("commit"), B, NEXT, A],
        "a:recovered:wrap_up a:unjudged:sitting_end",
    ),
    "a skill's own model": (
        [ASK, A, FAIL, tool(name="Skill"), B, GO_ON, A, CONFIRM],
        "a:recovered:confirm",
    ),
    "a model that was chosen": (
        [ASK, A, FAIL, A, command("model"), command("review"), B],
        "a:moved_on:request b:unjudged:sitting_end",
    ),
    "another model after pushback": ([ASK, A, FAIL, B, CONFIRM], "a:abandoned:model_change"),
    "another model carries out the plan": (
        [ASK, A, FAIL, PLAN, B, CONFIRM],
        "a:recovered:confirm",
    ),
    "a plan is handed off": ([ASK, PLAN, DENY, STOP, HANDOFF, A, COMMIT], "a:clean:wrap_up"),
    "a hand-off whose log is missing": ([ASK, PLAN, DENY, STOP], "a:unjudged:sitting_end"),
    "a hand-off whose plan is missing": ([HANDOFF, A, COMMIT], "a:clean:wrap_up"),
    "a go-ahead in words": ([ASK, A, user("ok, implement the plan"), A], "a:unjudged:sitting_end"),
    "told to keep to the plan": (
        [ASK, A, user("a failure again. Follow the plan"), A],
        "a:unconfirmed:sitting_end",
    ),
    "a denied call": ([ASK, A, DENY, GO_ON, A, CONFIRM], "a:recovered:confirm"),
    "an interrupt to ask": ([ASK, A, STOP, user("other"), A, CONFIRM], "a:clean:confirm"),
    "an interrupt to correct": ([ASK, A, STOP, FAIL, A, CONFIRM], "a:recovered:confirm"),
}


@pytest.fixture(scope="module")
def tasks():
    scripts = (script for script, _ in CASES.values())
    return build_from(events_of(*scripts), classifier=SureReader()).tasks


@pytest.mark.parametrize("case", CASES)
def test_task_endings(tasks, case):
    own = tasks.filter(session_id=f"s{list(CASES).index(case)}")
    found = " ".join(map(":".join, own.select("model", "state", "ended_by").rows()))
    assert found == CASES[case][1]


def build_sure(*script):
    return build_from(events_of(script), classifier=SureReader())


@pytest.mark.parametrize(
    ("work", "text", "intent", "is_new_work", "states"),
    [
        (A, "the footer is broken too", "failure", True, "clean unjudged"),
        (A, "the footer is broken too", "failure", False, "unconfirmed"),
        (A, "yes, start on the third", "proceed", True, "clean unjudged"),
        (A, "implement the export feature from issue #41", "request", False, "unjudged"),
        (A, "commit this", "request", True, "clean"),
        (A, "thanks, update the docs", "confirm", True, "clean unjudged"),
        (A, "thanks, tidy it a bit", "confirm", False, "clean"),
        (A, "implement @TODO.md", "request", True, "clean unjudged"),
        (A, "implement @TODO.md", "proceed", False, "unjudged"),
        (SAID, "make it two pages long", "request", False, "unjudged"),
        (SAID, "make it two pages long", "request", None, "clean unjudged"),
    ],
)
def test_the_judge_decides_what_no_phrase_settles(work, text, intent, is_new_work, states):
    events = events_of([ASK, work, user(text), work])
    judged = pl.DataFrame(
        [("s0e2", intent, is_new_work)],
        {"event_id": pl.String, "judged": pl.String, "is_new_work": pl.Boolean},
        orient="row",
    )
    tasks = build_tasks(events, build_user_turns(events, LabelReader(), judged), Config())
    assert " ".join(tasks["state"]) == states


def test_an_unconfirmed_task_gets_the_credit_of_moving_on_and_no_confirmed_success():
    segment = build_sure(ASK, A, FAIL, A).segments
    names = ("task_success", "first_pass", "confirmed_success", "unconfirmed_tasks")
    assert segment.select(names).row(0) == (0.5, 0, None, 1)


def test_a_skills_model_gets_no_segment_no_turn_and_no_tokens():
    spent = {"input_tokens": 100}
    tables = build_sure(ASK, A | spent, command("commit"), B | spent, FAIL, A | spent)
    assert tables.segments["model"].to_list() == ["a"]
    assert tables.user_turns["model"].to_list() == ["a"]
    assert tables.tasks["tokens"].to_list() == [200]


def test_approving_a_plan_is_no_interruption():
    assert parts(build_sure(ASK, PLAN, DENY, STOP, HANDOFF, A), "interruption_rate") == [(0, 2)]


def test_a_plain_question_is_no_pushback_and_no_correction():
    tables = build(ASK, PLAN, user("what happens on a correction of the total?"), SAID)
    assert tables.user_turns["intent"].to_list() == ["correction"]
    assert tables.tasks["pushbacks"].to_list() == [0]
    assert parts(tables, "steerability") == [(2, 2)]


@pytest.mark.parametrize("work", [A, SAID])
def test_a_phrase_opens_a_task_though_the_classifier_is_unsure(work):
    tables = build(ASK, work, user("now list the uncertain cases"), SAID)
    assert tables.tasks["state"].to_list() == ["clean", "unjudged"]


def test_a_task_starts_at_its_request():
    started = build_sure(ASK, A, NEXT, GO_ON, A).tasks["started_at"]
    assert (started - START).dt.total_seconds().to_list() == [0, 20]


def test_a_command_is_the_opening_request():
    segment = build_sure(command("fix-issue", "7"), A).segments
    assert segment["opener_characters"].item() == len("/fix-issue 7")


def test_the_task_model_tells_new_work_from_information():
    done = [A, shell("git commit -m x"), SAID]
    new_work = "Create a new branch and implement the export feature from issue #41"
    later = [user(new_work, second=7200), A | {"second": 7210}]
    assert build(ASK, *done, *later).tasks.height == 2
    assert build(ASK, A, SAID, user("other the port is 8080"), A).tasks.height == 1


@pytest.mark.parametrize("words", ["thanks, that works", "ok, this works", "it is perfect now"])
def test_a_closing_word_of_thanks_accepts(words):
    events = events_of([ASK, A, SAID, user(words)])
    tasks = build_from(events, classifier=Classifier(IntentSettings())).tasks
    assert tasks.select("state", "ended_by").rows() == [("clean", "confirm")]


def test_sure_pushback_stands_after_a_commit():
    tasks = build(
        ASK, A, COMMIT, shell("git commit -m x"), SAID, user("failure of the build")
    ).tasks
    assert tasks.select("state", "ended_by").rows() == [("abandoned", "unanswered_pushback")]


def test_the_task_model_sees_neither_the_agents_prose_nor_its_model():
    def features(model, prose):
        tables = build(ASK, shell(model=model), reply(model, prose), user("and the docs?"))
        with Timeline(tables.events) as timeline:
            return features_of(labelled_turns(timeline.events, tables.user_turns)).to_list()

    assert "word:docs" in features("a", "Done.")[1]
    assert features("a", "Done.") == features("b", "Sorry, it failed. Shall I try again?")


def test_a_session_reads_the_same_alone_and_among_others():
    script = [ASK, A, SAID, user("rename the flag"), A, user("why so?"), SAID]
    columns = pl.col("state", "ended_by", "started_at")
    among = build_from(events_of([NEXT, A, COMMIT], script, [ASK, A, FAIL])).tasks
    assert (
        among.filter(session_id="s1").select(columns).equals(build(*script).tasks.select(columns))
    )
