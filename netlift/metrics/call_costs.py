"""What each call of a model cost."""

from datetime import datetime

import polars as pl

from netlift.core.contract import UTC_TIME
from netlift.metrics.prices import Rate, list_rates, own_rate
from netlift.settings.pricing import Pricing

TOKEN_COLUMNS = (
    *("input_tokens", "cached_tokens", "cache_write_tokens", "cache_write_1h_tokens"),
    "output_tokens",
)
# What `priced_calls` reads of an event.
CALL_COLUMNS = (
    "sitting_id",
    "agent_id",
    "role",
    "timestamp",
    "model",
    "model_raw",
    *TOKEN_COLUMNS,
    "logged_cost_usd",
)

# List prices change at midnight UTC, and off-peak ones on a quarter of an hour.
_PRICE_PERIOD = "15m"
_PRICE_KEY = {"model": pl.String(), "model_raw": pl.String(), "period": UTC_TIME}
_RATES = pl.Schema(
    _PRICE_KEY
    | {"is_listed": pl.Boolean(), "from_tokens": pl.Int64()}
    | dict.fromkeys(Rate._fields[1:], pl.Float64())
)


def priced_calls(events: pl.DataFrame, pricing: Pricing) -> pl.DataFrame:
    """The events that have tokens, with `cost`, `is_listed`, `is_logged` and `unconverted_usd`.

    A list price that is not in the user's currency goes in `unconverted_usd`, and `cost` is then
    null, as with no price. The events must be in order.
    """
    calls = (
        _with_models(events)
        .filter(pl.coalesce("input_tokens", "output_tokens").is_not_null())
        .with_columns(
            period=pl.col("timestamp").dt.truncate(_PRICE_PERIOD),
            prompt_tokens=pl.col("input_tokens").fill_null(0),
            model_raw=pl.coalesce("model_raw", "model"),
        )
    )
    keys = calls.select(*_PRICE_KEY).drop_nulls().unique()
    rows = [(*key, *rate) for key in keys.iter_rows() for rate in _rates(pricing, *key)]
    rated = calls.sort("prompt_tokens").join_asof(
        pl.DataFrame(rows, _RATES, orient="row").sort("from_tokens"),
        left_on="prompt_tokens",
        right_on="from_tokens",
        by=list(_PRICE_KEY),
        check_sortedness=False,
    )
    # A gateway's figure is in dollars like a list price, and gives way only to the user's own.
    logged = pl.when(pl.col("is_listed").fill_null(value=True)).then("logged_cost_usd")
    is_listed = pl.when(logged.is_not_null()).then(True).otherwise("is_listed")
    is_apart, cost = is_listed & (not pricing.adds_list_prices), pl.coalesce(logged, _cost())
    return rated.select(
        *calls.drop("period", "prompt_tokens").columns,
        is_listed=is_listed,
        is_logged=logged.is_not_null(),
        cost=pl.when(~is_apart).then(cost),
        unconverted_usd=pl.when(is_apart).then(cost),
    )


def _with_models(events: pl.DataFrame) -> pl.DataFrame:
    """Some logs name the model on only some events. The agent's nearest name stands in."""
    has_tokens = pl.coalesce("input_tokens", "output_tokens").is_not_null()
    if not events.select((has_tokens & pl.col("model").is_null()).any()).item():
        return events
    events = events.with_columns(prompts=(pl.col("role") == "user").cum_sum())
    for group in (("sitting_id", "agent_id", "prompts"), ("sitting_id", "agent_id")):
        events = events.with_columns(
            pl.col("model", "model_raw").forward_fill().backward_fill().over(group)
        )
    return events.drop("prompts")


def _rates(pricing: Pricing, model: str, logged: str, at: datetime) -> list[tuple[float, ...]]:
    """Each rate, after whether it is a list price."""
    if prices := pricing.own.get(model):
        return [(False, *own_rate(prices))]
    listed = list_rates(model, logged, at) if pricing.list_version else []
    return [(True, *rate) for rate in listed]


def _cost() -> pl.Expr:
    prompt, read, written, hour, output = (pl.col(name).fill_null(0) for name in TOKEN_COLUMNS)
    hour = pl.min_horizontal(hour, written)
    return (
        (prompt - read - written).clip(0) * pl.col("input")
        + read * pl.col("cached_input")
        + (written - hour) * pl.col("cache_write")
        + hour * pl.col("cache_write_1h")
        + output * pl.col("output")
    ) / 1e6
