import csv
import io
import json
import re

import pytest

from tests.queries.test_spend import DOWN, HAIKU, SECOND_DAY, UP, spent
from tests.report.building import built_home, logged, ran, replied, said

SECRET = "ghp_" + "a1B2" * 9
HANDOFF = {"role": "system", "text": "Implement the following plan:\n\n# Rounding"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    cart = [said(f"Fix the\nCART (v2) with {SECRET}"), spent(), DOWN, spent(), UP]
    docs = [said("=write docs \x1b[31m"), ran("ls book", "no such shelf"), spent(HAIKU), DOWN]
    events = [
        *logged("cart", cart, user_id="Ann", project="/src/shop"),
        *logged("cart", [HANDOFF, spent(HAIKU)], SECOND_DAY),
        *logged("docs", docs, SECOND_DAY, user_id="bob", project="/src/site"),
        *logged("bare", [said("what is this?"), replied("A cart, größer than most.")]),
    ]
    return built_home(tmp_path_factory.mktemp("sessions"), events)


def rows(home, *options):
    return json.loads(home("sessions", "--format", "json", *options).out)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ((), "docs cart bare"),
        (("--sort", "cost"), "cart docs bare"),
        (("--limit", 1), "docs"),
        (("cart",), "cart bare"),
        (("cart", "--in", "prompts"), "cart"),
        (("the cart (v2)",), "cart"),
        (("cart", "rounding"), "cart"),
        (("GRÖßER",), "bare"),
        (("ls book",), "docs"),
        (("such shelf",), ""),
        (("such shelf", "--in", "all"), "docs"),
        ((".*",), ""),
        (("'; drop table events --",), ""),
        ((SECRET, "--in", "all"), ""),
        (("--model", "anthropic/claude-haiku-4.5"), "docs cart"),
        (("--project", "shop"), "cart"),
        (("--user", "ANN"), "cart"),
        (("--day", SECOND_DAY), "docs cart"),
        (("--to", "2026-03-01"), "cart bare"),
        (("--state", "abandoned"), "docs"),
        (("--min-cost", "$1"), "cart"),
        (("--max-cost", "0.1"), "docs"),
    ],
)
def test_filters_and_search(home, options, expected):
    assert [row["session_id"] for row in rows(home, *options)] == expected.split()


def test_a_session_has_its_whole_figures_over_every_sitting(home):
    (row,) = rows(home, "--day", SECOND_DAY, "--project", "shop")
    assert (row["day"], row["cost"], row["currency"]) == ("2026-03-01", 1.1, "USD")
    assert (row["states"], row["pushbacks"]) == (["recovered", "unjudged"], 1)
    assert row["prompt"].startswith("Fix the CART (v2) with [")


def test_the_list_shows_the_last_activity_by_which_it_is_sorted(home):
    assert re.search(
        r"(?m)^cart  2026-03-01 \d\d:\d\d to 2026-03-02 \d\d:\d\d ", home("sessions").out
    )


def test_the_list_leads_to_explain_and_keeps_text_inert(home):
    result = home("sessions", "docs")
    assert "\\x1b[31m" in result.out and "\x1b" not in result.out
    command = next(line for line in result.err.splitlines() if "netlift explain" in line)
    assert home("explain", command.split()[-1]).out.startswith("Session docs")
    (row,) = csv.DictReader(io.StringIO(home("sessions", "docs", "--format", "csv").out))
    assert row["prompt"].startswith("'=write")
    assert "No stored session matches" in home("sessions", "zebra").out


def test_the_cost_under_a_shortened_list_is_that_of_all_that_match(home):
    whole, short = (home("sessions", "--limit", n).out.splitlines()[-1] for n in (3, 1))
    assert whole.startswith("3 sessions, which cost ")
    assert short == f"{whole} 1 shown; see --limit."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--project", "shp"), "Stored: shop, site"),
        (("--model", "m-9"), "has the model 'm-9'"),
        (("--user", "cy"), "has the user 'cy'"),
        ((" ",), "is empty"),
        (("--day", SECOND_DAY, "--to", SECOND_DAY), "either --day"),
        (("--from", SECOND_DAY, "--to", "2026-03-01"), "is after"),
        (("--min-cost", 2, "--max-cost", 1), "is above"),
    ],
)
def test_a_mistake_is_named(home, options, message):
    assert message in home("sessions", *options, expect=2).err


def test_an_empty_home_says_what_to_run(cli):
    for command in ("sessions", "spend"):
        assert "netlift run PATH" in cli(command, expect=2).err
