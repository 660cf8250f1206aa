import socket
from datetime import UTC, datetime, timedelta
from random import Random

import polars as pl
import pytest
from genai_prices import Usage, calc_price
from genai_prices.data import providers
from genai_prices.types import TimeOfDateConstraint

from netlift.core.errors import InputError
from netlift.metrics import prices
from netlift.metrics.build import build_tasks, build_user_turns
from netlift.metrics.call_costs import priced_calls
from netlift.settings.config import parse_config
from tests.metrics.sessions import START, LabelReader, events_of, feedback, reply, shell, user

OPUS, HAIKU = "claude-opus-4-6", "claude-haiku-4-5"
OWN = """
models.a.prices = { input = 1, output = 2 }
models.b.prices = { input = 10, output = 20 }
"""
APRIL = datetime(2026, 4, 1, tzinfo=UTC)


def call(model=OPUS, **fields):
    return reply(model, **{"model_raw": model} | fields)


def priced(*calls, config=""):
    return priced_calls(events_of(calls), parse_config(config).all_prices).sort("position")


def cost(*args, config="", **fields):
    return priced(call(*args, **fields), config=config)["cost"].item()


def test_costs_agree_with_the_price_package_on_every_makers_model():
    random, calls, expected = Random(0), [], []
    for listed in (model for each in providers if each.model_match for model in each.models):
        at = START + timedelta(minutes=random.randint(-500_000, 400_000))
        prompt = random.choice((900, 150_000, 200_000, 200_001, 300_000))
        read, written, hour = prompt // 2, prompt // 4, prompt // 8
        name = listed.id.lower()
        if not prices.list_rates(name, name, at) or prices.canonical_model(name, {}) != name:
            continue
        usage = Usage(
            input_tokens=prompt,
            cache_read_tokens=read,
            cache_write_tokens=written,
            cache_write_1h_tokens=hour,
            output_tokens=70,
        )
        found = calc_price(usage, name, genai_request_timestamp=at)
        if found.model_price.requests_kcount or prompt >= (found.model.context_window or 1e9):
            continue
        expected.append(float(found.total_price))
        tokens = {"cached_tokens": read, "cache_write_tokens": written, "output_tokens": 70}
        calls.append(
            call(name, timestamp=at, input_tokens=prompt, cache_write_1h_tokens=hour, **tokens)
        )
    assert len(calls) > 150
    assert priced(*calls)["cost"].to_list() == pytest.approx(expected)


def test_no_listed_price_changes_within_a_quarter_of_an_hour():
    lists = (m.prices for each in providers for m in each.models if isinstance(m.prices, list))
    constraints = [price.constraint for each in lists for price in each]
    daily = [each for each in constraints if isinstance(each, TimeOfDateConstraint)]
    assert {(t.minute % 15, t.second) for c in daily for t in (c.start_time, c.end_time)} == {
        (0, 0)
    }


def test_a_long_prompt_costs_more_until_the_day_that_its_tier_ended():
    assert cost(input_tokens=200_000) == pytest.approx(1.0)
    assert cost(input_tokens=300_000) == pytest.approx(3.0)
    assert cost(input_tokens=300_000, timestamp=APRIL) == pytest.approx(1.5)


def test_a_count_that_fills_the_context_window_is_not_one_long_prompt():
    written = {"input_tokens": 10**6, "cache_write_tokens": 10**6}
    assert cost(**written) == pytest.approx(6.25)
    assert cost(**written, cache_write_1h_tokens=10**6) == pytest.approx(10)


@pytest.mark.parametrize(
    "logged",
    ["unheard-of", "ollama/deepseek-chat", "kimi-k2.5:free", "kimi-k2.5:1t", f"{OPUS}-fast"],
)
def test_a_model_that_the_list_does_not_cover_has_no_cost(logged):
    assert cost(prices.canonical_model(logged, {}), model_raw=logged, input_tokens=9) is None


def test_a_list_price_is_found_by_the_logged_name_or_the_teams():
    for model, logged in (("main", f"us.anthropic.{HAIKU}-20251001-v1:0"), (HAIKU, "prod")):
        assert cost(model, model_raw=logged, input_tokens=10**5) == pytest.approx(0.1)


def test_the_users_own_price_wins():
    own = f"models.{OPUS}.prices = {{ input = 1, output = 2 }}"
    assert cost(input_tokens=300_000, output_tokens=10**6, config=own) == pytest.approx(2.3)


@pytest.mark.parametrize(
    ("pricing", "expected"),
    [
        ("", (None, 0.5)),
        ("currency = 'EUR'", (None, 0.5)),
        ("currency = 'usd'", (0.5, None)),
        ("currency = 'USD'\nlist_prices = false", (None, None)),
    ],
)
def test_list_prices_join_the_users_own_only_in_dollars(pricing, expected):
    calls = priced(call(input_tokens=10**5), config=f"{OWN}[pricing]\n{pricing}")
    assert calls.select("cost", "unconverted_usd").rows() == [expected]


def test_a_currency_sign_is_refused():
    with pytest.raises(InputError, match="pricing: currency is a code"):
        parse_config("pricing.currency = '$'")


def test_tokens_with_no_model_go_to_the_model_of_that_exchange():
    unnamed = call(None, input_tokens=10**6)
    calls = priced(user(), call("a"), unnamed, user(), unnamed, call("b"), config=OWN)
    assert calls.select("model", "cost").rows() == [("a", 1), ("b", 10)]


def test_pricing_opens_no_socket(monkeypatch):
    prices._billed_model.cache_clear()
    monkeypatch.setattr(socket.socket, "__init__", lambda *_: pytest.fail("a socket was opened"))
    assert cost(input_tokens=10**5) == pytest.approx(0.5)


def spend(model="a", millions=1, **fields):
    return shell(model=model, input_tokens=millions * 10**6, **fields)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ([spend(), user("confirm")], (1, 1, 0)),
        ([spend(), spend("b", agent_id="helper")], (11, 11, 0)),
        ([spend(), spend("unpriced", agent_id="helper")], (1, 1, 0)),
        ([spend("unpriced"), spend(agent_id="helper")], (None, None, None)),
        ([spend(), user("other why?"), spend(millions=2)], (3, 3, 0)),
        ([spend(), feedback("interrupt"), user("correction"), spend(millions=2)], (3, 3, 2)),
        ([spend(), user("failure"), spend(), user("other why?"), spend()], (3, 3, 2)),
        ([spend(), user("failure"), spend(), user("commit this"), spend()], (3, 3, 1)),
        ([spend(), user("correction"), spend("b"), user("confirm")], (1, 11, 10)),
    ],
    ids=[
        *("accepted", "subagent", "subagent with no price", "main model with no price"),
        *("a question", "an interrupt", "rework goes on", "rework ends", "taken over"),
    ],
)
def test_a_tasks_cost_and_the_part_that_is_rework(script, expected):
    events = events_of([user("fix the parser"), *script])
    turns = build_user_turns(events, LabelReader()).with_columns(confidence=1.0)
    tasks = build_tasks(events, turns, parse_config(OWN))
    assert tasks.select(pl.col("cost", "total_cost", "rework_cost")).rows() == [expected]
