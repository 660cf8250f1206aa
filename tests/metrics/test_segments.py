import random

import polars as pl
import pytest

from netlift.core.metric_tables import SHELL_CALLS, TASKS, USER_TURNS
from netlift.metrics.segments_table import segments_table
from netlift.settings.config import Config
from tests.metrics.sessions import (
    build,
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

CONTRACTS = (USER_TURNS, SHELL_CALLS, TASKS, segments_table(Config().metrics))
ANY_EVENTS = [
    *map(user, ("request", "confirm praise", "correction", "failure complaint", "other", "", None)),
    *map(feedback, ("up", "down", "interrupt", "reject", "retry", None)),
    *(reply(model, input_tokens=30_000) for model in ("a", "a", "b", None)),
    *(reply(text=None, feedback="down"), user(model="b"), outcome(0.3), outcome(1, model="a")),
    *(shell(), mistake(), mistake(model="b"), shell(None, None), edit("x", "y"), tool(None)),
    *(tool("b", agent_id="x"), mistake(agent_id="y", model=None), user(agent_id="x")),
    reply(second=-50, cached_tokens=10, input_tokens=1, output_tokens=2**62),
]


def test_a_later_segment_knows_only_what_came_before_it():
    segments = build(
        *(user("code it"), tool(), tool(), reply(input_tokens=900, output_tokens=100)),
        *(user("failure"), reply(input_tokens=1900, output_tokens=100)),
        *(user("Why does src/app.py raise\nValueError?"), reply("b", input_tokens=7000)),
        user("correction"),
    ).segments
    assert segments.select(
        *("model", "is_first_segment", "task_type", "context_tokens", "earlier_pushbacks"),
        *("opener_lines", "opener_paths", "opener_has_error", "steps", "tool_depth", "tasks"),
    ).rows() == [
        ("a", True, "coding", 0, 0, 1, 0, False, 4, 2, 1),
        ("b", False, "work", 2000, 1, 2, 1, True, 1, 0, 1),
    ]


def test_a_resumed_session_was_not_randomized_and_its_context_is_unknown():
    events = events_of([user(), reply()]).with_columns(sitting_number=2, sampling_weight=2.5)
    segment = build_from(events).segments
    assert segment.select("is_first_segment", "context_tokens", "sampling_weight").rows() == [
        (False, None, 2.5)
    ]


def test_a_logged_task_type_outranks_the_classifier():
    assert build(user("code", task_type="billing"), reply()).segments["task_type"][0] == "billing"


def test_a_turn_names_the_model_being_answered():
    turns = build(
        user(), reply("a"), tool("c", agent_id="x"), user(), reply("b"), user()
    ).user_turns
    assert turns["model"].to_list() == ["a", "b"]


def test_a_subagent_whose_parent_is_missing_is_not_ranked():
    assert build(reply(agent_id="x")).segments["model"].to_list() == [None]


def test_code_given_to_an_interpreter_is_judged_as_an_inline_script():
    steps = [
        ("print(totl)", 1, "NameError: name 'totl' is not defined"),
        ("print(total)", 0, "3"),
        ("pytest", 1, "=== 1 failed in 0.2s ==="),
    ]
    calls = build(*(shell(*step, tool_name="code_interpreter") for step in steps)).shell_calls
    assert calls.select("verdict", "recovery").rows() == [
        ("model_error", "first_try"),
        ("ok", None),
        ("check_failed", None),
    ]


def test_recoveries_are_counted_by_try():
    tables = build(user(), *map(mistake, ("--a", "--b", "--c")), shell("ls"), shell(), mistake())
    recoveries = tables.shell_calls["recovery"].drop_nulls().to_list()
    assert recoveries == ["later", "second_try", "first_try", "abandoned"]
    assert tables.segments.select(pl.col("^shell_errors_.*$")).row(0) == (1, 1, 1, 1)


@pytest.mark.parametrize(
    ("prompt", "command", "is_dictated"),
    [
        ("run npm test, please", "cd app && npm test 2>&1 | tail -5", True),
        ("try `make`", "make", True),
        ("make it faster", "make", False),
        ("run npm tests", "npm test", False),
        ("run git log --oneline", "git log", False),
        ("run git log", "git log --onelin", False),
    ],
)
def test_a_command_is_dictated_only_when_spelled_out(prompt, command, is_dictated):
    assert build(user(prompt), shell(command)).shell_calls["is_dictated"][0] == is_dictated


@pytest.mark.parametrize("script", [[], [user()], [outcome(1)], [tool(agent_id="x"), user()]])
def test_days_with_next_to_nothing_conform(script):
    tables = build(*script)
    assert [getattr(tables, t.name).schema for t in CONTRACTS] == [t.schema for t in CONTRACTS]
    assert tables.segments.height == bool(script)


@pytest.fixture(scope="module")
def chaos():
    rng = random.Random(0)
    scripts = [rng.choices(ANY_EVENTS, k=rng.randint(1, 25)) for _ in range(1500)]
    return build_from(events_of(*scripts))


@pytest.mark.parametrize("table", CONTRACTS, ids=lambda table: table.name)
def test_any_events_meet_the_contract(chaos, table):
    frame = getattr(chaos, table.name)
    assert frame.select(table.key).is_unique().all()
    for name, column in table.columns.items():
        values = frame[name].drop_nulls()
        assert column.nullable or len(values) == frame.height, name
        assert column.values is None or set(values) <= set(column.values), name
        assert column.minimum is None or (values >= column.minimum).all(), name
        assert column.maximum is None or (values <= column.maximum).all(), name


def test_nothing_is_lost(chaos):
    assert set(chaos.segments["sitting_id"]) == set(chaos.events["sitting_id"])
    assert chaos.segments["tasks"].sum() == chaos.tasks.height
    assert chaos.shell_calls.height == chaos.events["is_shell"].sum()
    assert chaos.user_turns.join(chaos.segments, on="segment_id", how="anti").is_empty()


def test_neither_row_order_nor_neighbours_matter(chaos):
    is_kept = pl.col("session_id").str.ends_with("7")
    alone = build_from(chaos.events.filter(is_kept).reverse())
    for table in CONTRACTS:
        assert getattr(alone, table.name).equals(getattr(chaos, table.name).filter(is_kept))
