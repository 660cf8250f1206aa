"""Tokens and cost in a period. Calls are priced from events, so a new price needs no rebuild."""

import re
from dataclasses import dataclass, replace
from datetime import date
from difflib import get_close_matches
from typing import Self

import polars as pl

from netlift.core.formatting import count_of, money
from netlift.metrics.call_costs import TOKEN_COLUMNS
from netlift.queries.spending_rows import known_sum, spending_rows
from netlift.queries.task_costs import TaskCosts
from netlift.settings.config import Config
from netlift.settings.pricing import LIST_CURRENCY
from netlift.warehouse.home import Home

# What spending can be broken down by, and the column that names each row.
GROUPINGS = {
    "day": "day",
    "model": "model",
    "user": "user_id",
    "project": "project",
    "session": "session_id",
}
_NAMED_MODELS = 8
_DATE = re.compile(r"-\d{4}-?\d\d-?\d\d$")


@dataclass(frozen=True)
class Spending:
    # One row per day of the call, sitting, session and model. `is_listed` is null with no price.
    rows: pl.DataFrame
    config: Config

    def where(self, *conditions: pl.Expr, **values: object) -> Self:
        return replace(self, rows=self.rows.filter(*conditions, **values))

    def by(self, grouping: str) -> pl.DataFrame:
        """Days in order; any other grouping with the dearest first."""
        key = GROUPINGS[grouping]
        groups = self.rows.group_by(key).agg(self._totals()).sort(key, nulls_last=True)
        if grouping == "day":
            return groups
        return groups.sort("cost", "tokens", descending=True, nulls_last=True, maintain_order=True)

    def total(self) -> pl.DataFrame:
        return self.rows.select(self._totals())

    def _totals(self) -> list[pl.Expr]:
        """`cost` is that of the calls with a price, and null if there is none."""
        return [
            pl.col("session_id").n_unique().alias("sessions"),
            pl.sum("calls"),
            *map(known_sum, TOKEN_COLUMNS),
            (pl.sum("input_tokens") + pl.sum("output_tokens")).alias("tokens"),
            known_sum("cost").round(9),
            pl.lit(self.config.currency, pl.String).alias("currency"),
            pl.col("calls").filter(pl.col("cost").is_null()).sum().alias("unpriced_calls"),
        ]

    def notes(self) -> list[str]:
        """Whose prices these are, and what the cost leaves out."""
        listed, priced = pl.col("is_listed"), pl.col("cost").is_not_null()
        notes = []
        if models := self._models(priced & pl.col("is_logged")):
            notes.append(f"The costs that a gateway logged, in US dollars, are used for {models}.")
        if self._models(priced & listed & ~pl.col("is_logged")):
            version = self.config.all_prices.list_version
            notes.append(
                "List prices are for the API, in US dollars, on the day of each call "
                f"(genai-prices {version}). They are not a subscription's bill."
            )
        if models := self._models(priced & ~listed):
            currency = self.config.currency or "a currency that netlift.toml does not name"
            notes.append(f"Your own prices, in {currency}, are used for {models}.")
        own = self.config.all_prices.own
        undiscounted = [name for name, prices in own.items() if prices.cached_input is None]
        has_cached = pl.col("cached_tokens") > 0
        if models := self._models(pl.col("model").is_in(undiscounted) & has_cached):
            notes.append(
                f"Cached input pays the full price for {models}. If it costs less, add "
                "cached_input to those prices."
            )
        if models := self._models(~priced & listed):
            amount = money(float(self.rows["unconverted_usd"].sum()), LIST_CURRENCY)
            advice = (
                f"is not added to {self.config.currency}. Give your own prices under [models]"
                if self.config.currency
                else 'is not added to yours. If those are in US dollars, set currency = "USD" '
                "under [pricing]"
            )
            notes.append(f"Left out: {models}, whose list price of {amount} {advice}.")
        if models := self._models(listed.is_null() & pl.col("model").is_not_null()):
            notes.append(
                f"No price is known for {models}, so the cost leaves those calls out. "
                "Set prices under [models] in netlift.toml."
            )
        if unnamed := self.rows.filter(pl.col("model").is_null())["calls"].sum():
            notes.append(f"Left out: {count_of(int(unnamed), 'call')} whose log names no model.")
        return notes + self._missed_prices()

    def _missed_prices(self) -> list[str]:
        """Prices that apply to no call, under a name much like that of a model that has none."""
        own, used = self.config.all_prices.own.keys(), set(self.rows["model"].drop_nulls())
        undated = {_DATE.sub("", model): model for model in sorted(used - own)}
        return [
            f"Your prices for {name} do not apply to {undated[like]}. If they should, add that "
            "to the aliases, and run: netlift run"
            for name in sorted(own - used)
            for like in get_close_matches(name, undated, n=1, cutoff=0.8)
        ]

    def _models(self, condition: pl.Expr) -> str:
        names = self.rows.filter(condition)["model"].unique().sort()
        more = len(names) - _NAMED_MODELS
        return ", ".join(names.head(_NAMED_MODELS)) + (
            f" and {count_of(more, 'other model')}" if more > 0 else ""
        )


def stored_spending(home: Home, first: date | None = None, last: date | None = None) -> Spending:
    """The calls made on these UTC days, whenever their sitting began, sampled or not."""
    in_period = pl.col("day").is_between(first or date.min, last or date.max)
    return Spending(spending_rows(home).filter(in_period), home.config)


def with_task_costs(spending: Spending, tasks: TaskCosts, grouping: str) -> pl.DataFrame:
    """Each group's spending, beside the figures of the tasks that it began."""
    key = GROUPINGS[grouping]
    return spending.by(grouping).join(
        tasks.by(key), on=key, how="left", nulls_equal=True, maintain_order="left"
    )
