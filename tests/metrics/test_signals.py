import re
from pathlib import Path

import pytest

from netlift.core.errors import InputError
from netlift.metrics.segments_table import segments_table
from netlift.settings.config import parse_config
from netlift.settings.metrics import metrics_for, profile_weights
from tests.metrics.sessions import build_from, events_of, parts, reply, shell, tool, user

DOCS = Path(__file__).parents[2] / "docs"
SCRIPT = [
    *(user("a refund please"), tool(name="Search"), shell("ruff check", 1, "Found 2 errors.")),
    *(reply(text="Sorry, no."), user("failure complaint: my refund!"), shell("ruff check")),
    *(reply(), user("now add a human"), shell("npm run build"), reply(), user("confirm")),
    *(reply(), user("now add more"), reply(), tool(name="Search", model="b", agent_id="x")),
]
SIGNALS = {
    "by_intent": ('on = "follow_ups"\nmatch.intent = ["failure", "confirm"]', (2, 4)),
    "by_tone": ('on = "follow_ups"\nmatch = {intent = ["confirm"], tone = ["complaint"]}', (0, 4)),
    "by_pattern": ('on = "replies"\nmatch.pattern = "(?i)sorry"', (1, 5)),
    "by_example": ('on = "follow_ups"\nmatch.examples = ["I want a refund"]', (1, 4)),
    "by_tool": ('on = "tool_calls"\nmatch.tool = ["Search"]', (1, 4)),
    "by_verdict": ('on = "shell_calls"\nmatch.verdict = ["check_failed"]', (1, 3)),
    "by_output": ('on = "shell_calls"\nmatch.output_pattern = "Found \\\\d"', (1, 3)),
    "by_exit": ('on = "shell_calls"\namong.pattern = "^ruff"\nmatch.exit_code = [0]', (1, 2)),
    "by_known_exit": ('on = "tool_calls"\nmatch.exit_code = [0]', (2, 3)),
    "per_task": ('on = "shell_calls"\nper = "task"\nmatch.pattern = "ruff"', (1, 3)),
    "per_task_among": (
        'on = "shell_calls"\nper = "task"\namong.exit_code = [0]\nmatch.pattern = "ruff"',
        (1, 2),
    ),
    "per_segment": ('on = "shell_calls"\nper = "segment"\nmatch.pattern = "ruff"', (1, 1)),
    "silent": ('on = "replies"\namong.pattern = "never"\nmatch.pattern = "."', (None, None)),
}


def declared(name, body):
    return f"[metrics.signals.{name}]\nhigher_is_better = false\n{body}\n"


@pytest.fixture(scope="module")
def tables():
    config = parse_config("".join(declared(name, body) for name, (body, _) in SIGNALS.items()))
    return build_from(events_of(SCRIPT), config)


@pytest.mark.parametrize("name", SIGNALS)
def test_signal(tables, name):
    assert parts(tables, name) == [SIGNALS[name][1]]


def test_only_commands_that_build_count_towards_build_passes():
    commands = {
        "cd web && npm run build 2>&1 | tail": True,
        "CI=1 cargo build --release": True,
        "npx tsc --noEmit": True,
        "make": True,
        "make test": False,
        "go build ./... && echo built": True,
        "go build ./... && go test ./...": False,
        "grep 'npm run build' README.md": False,
        "cat tsconfig.json": False,
        "cargo build-docs": False,
    }
    tables = build_from(events_of(*([user(), shell(command)] for command in commands)))
    assert tables.segments["build_passes"].is_not_null().to_list() == list(commands.values())


def test_a_signal_is_a_gated_metric_that_may_join_a_profile():
    settings = parse_config(
        declared("sorry", SIGNALS["by_pattern"][0])
        + "[metrics.profiles.ours]\nsorry = 1\ntask_success = 3\nfirst_pass = 0"
    ).metrics
    assert not metrics_for(settings)[-1].higher_is_better
    assert segments_table(settings).columns["sorry"].maximum == 1
    assert profile_weights(settings, "ours") == {"sorry": 0.25, "task_success": 0.75}
    with pytest.raises(InputError, match="default, coding, support, ours"):
        profile_weights(settings, "theirs")


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (declared("x", 'on = "replies"\nmatch.pattern = "("'), "signals.x.match.*pattern"),
        (declared("x", 'on = "replies"\nmatch.verdict = ["ok"]'), "signals.x.*match.verdict"),
        (declared("x", 'on = "replies"\nmatch = {}'), "signals.x.*match"),
        (declared("x", 'on = "turns"\nmatch.pattern = "a"'), "signals.x.*on: .*follow_ups"),
        (declared("x", 'on = "follow_ups"\nmatch.intent = ["a"]'), "x.match.*intent.*correction"),
        (declared("x", 'on = "replies"\nmatch.patern = "a"'), "signals.x.match.*patern"),
        (declared("model", SIGNALS["by_pattern"][0]), "signals.model"),
        (declared("x", 'on = "replies"\nmatch.pattern = "\\bno"'), "x.match.*single quotes"),
        (declared("x", f'on = "tool_calls"\nmatch.exit_code = [{2**70}]'), "x.match.exit_code"),
        (declared("period", SIGNALS["by_pattern"][0]), "signals.period"),
        (declared("opener_is_rude", SIGNALS["by_pattern"][0]), "signals.opener_is_rude"),
        (declared("x_numerator", SIGNALS["by_pattern"][0]), "signals.x_numerator"),
        (declared('"a; drop"', SIGNALS["by_pattern"][0]), "signals.a; drop"),
        ("[metrics.profiles.p]\nspeed = 1", "profiles.p.speed"),
        ("[metrics.profiles.p]\nfirst_pass = -1", "profiles.p.first_pass"),
        ("[metrics.profiles.p]\nfirst_pass = nan", "profiles.p.first_pass"),
        ("[metrics.profiles.p]\ncost_to_success = 1", "profiles.p.cost_to_success"),
        ("[metrics.profiles.p]", "profiles.p"),
        ('[metrics]\nprofile = "p"', "profile"),
    ],
)
def test_a_mistake_is_reported_with_its_key(text, key):
    with pytest.raises(InputError, match=key):
        parse_config(text)


@pytest.mark.parametrize("page", ["metrics.md", "signals.md"])
def test_the_manuals_examples_are_valid_configuration(page):
    blocks = re.findall(r"```toml\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    assert parse_config("\n".join(blocks)) != parse_config("")


def test_the_manual_defines_every_metric():
    page = (DOCS / "metrics.md").read_text("utf-8")
    assert [
        m.name for m in metrics_for(parse_config("").metrics) if f"`{m.name}`" not in page
    ] == []
