"""A leaderboard for a person: the answer, then the table, then what to be wary of."""

from collections.abc import Mapping
from typing import Any

import msgspec
import polars as pl

from netlift.causal.head_to_head import merged_notes, sentences
from netlift.causal.power import session_spread, sessions_needed
from netlift.causal.segment_units import arms_of
from netlift.cli.output import paragraph, show, show_table
from netlift.core.formatting import Figures, about, p_text
from netlift.core.metrics import EXCELLENT_STEERABILITY
from netlift.settings.config import Config
from netlift.settings.metrics import metrics_for

_Row = dict[str, Any]
_EVIDENCE = {
    "randomized": "Randomized: the models were assigned by chance, with logged propensities.",
    "paired": "Paired: the models were given the same tasks.",
    "adjusted": "Adjusted for what was known before each answer, not randomized.",
    "descriptive": "Descriptive: no causal claim.",
}
# The gap that the suggested experiment could find: 10 points, or a fifth of what is spent.
_PLANNED_POINTS, _PLANNED_SHARE = 0.1, 0.2


class Outlook(msgspec.Struct):
    """For the unranked: when each was in use, and the way to a real answer."""

    timelines: dict[str, str] = {}
    advice: str = ""


def show_leaderboard(
    results: pl.DataFrame, segments: pl.DataFrame, config: Config, *, by: str = "model"
) -> None:
    """Prints one metric's rows of `rank_segments`."""
    show_ranking(results, outlook_for(results, segments, config, by), config, by)


def outlook_for(
    results: pl.DataFrame, segments: pl.DataFrame, config: Config, by: str = "model"
) -> Outlook:
    unranked = results.filter(pl.col("rank").is_null())["model"]
    if unranked.is_empty():
        return Outlook()
    leader = results.drop_nulls("rank")["model"].head(1)
    pair = _likely_pair([*leader, *unranked], segments, by)
    advice = experiment_advice(pair, segments, config, results["metric"][0])
    return Outlook(_timelines(segments, by), advice)


def show_ranking(
    results: pl.DataFrame, outlook: Outlook, config: Config, by: str = "model"
) -> None:
    if results.is_empty():
        paragraph(f"No session here names a {by}, so there is nothing to rank.")
        return
    metric = results["metric"][0]
    ranked = results.filter(pl.col("rank").is_not_null())
    for index, group in enumerate(ranked.partition_by("comparison_group", maintain_order=True)):
        if index:
            show()
            paragraph("Another group, whose gains cannot be compared with those above.")
        _show_group(group.to_dicts(), Figures.of(metric, metrics_for(config.metrics)), by)
    if len(ranked) < len(results):
        unranked = results.filter(pl.col("rank").is_null()).to_dicts()
        if ranked.is_empty():
            paragraph(
                f"No {by} can be ranked on {metric} yet. What follows only describes the logs: "
                "the tasks may differ, so a better figure need not mean a better choice."
            )
        else:
            show()
            show("Not ranked (descriptive only):")
        _show_unranked(
            unranked, outlook.timelines, Figures.of(metric, metrics_for(config.metrics)), by
        )
        show()
        paragraph(outlook.advice)


def _show_group(rows: list[_Row], figures: Figures, by: str) -> None:
    paragraph(_answer(rows, figures))
    show()
    show_table(
        ("rank", by, "n", "observed", "adjusted", "net gain", "95% interval", "net rate", "p"),
        (
            (
                _rank_text(row),
                row["model"],
                f"{row['n']:,}",
                figures.level(row["observed"]),
                figures.level(row["adjusted"]),
                figures.gain(row["net_gain"]),
                figures.gains(row["net_gain_low"], row["net_gain_high"]),
                "-" if row["net_rate"] is None else f"{row['net_rate']:+.1%}",
                p_text(row["p_value"]),
            )
            for row in rows
        ),
        right=range(2, 9),
    )
    show()
    for remark in _remarks(rows, figures):
        paragraph(remark, "- ")


def _answer(rows: list[_Row], figures: Figures) -> str:
    best = rows[0]
    name, metric = best["model"], best["metric"]
    gain = (
        f"{figures.gain(best['net_gain'])} {figures.gain_unit} against the average "
        f"(95% interval {figures.gains(best['net_gain_low'], best['net_gain_high'])})"
    )
    if best["evidence"] == "descriptive":
        return f"{name} has the best raw {metric}, {gain}. That may be the tasks it was given."
    if best["rank_worst"] == 1:
        return f"{name} is best on {metric}: {gain}."
    rivals = [row["model"] for row in rows[1:] if row["rank_best"] == 1]
    if len(rivals) == len(rows) - 1:
        return f"The data show no clear difference on {metric}. {name} is ahead so far: {gain}."
    return (
        f"{name} leads on {metric}, {gain}, but {' or '.join(rivals) or 'another'} may be as good."
    )


def _rank_text(row: _Row) -> str:
    is_settled = row["rank_best"] == row["rank_worst"]
    return f"{row['rank']}" + ("" if is_settled else f" ({row['rank_best']}-{row['rank_worst']})")


def _remarks(rows: list[_Row], figures: Figures) -> list[str]:
    best = rows[0]
    basis = (
        f"{_EVIDENCE[best['evidence']]} Gains are against the group's mean of "
        f"{figures.level(best['baseline'])}, by {best['method']}"
        f"{'' if best['higher_is_better'] else '; lower is better'}."
    )
    remarks = [basis, *merged_notes({row["model"]: row["note"] for row in rows})]
    if best["p_value"] < 0.05:
        if best["anytime_low"] <= 0 <= best["anytime_high"]:
            span = figures.gains(best["anytime_low"], best["anytime_high"])
            remarks.append(
                f"If you check daily, wait: the leader's always-valid interval is {span}."
            )
        if best["robustness"] is not None:
            remarks.append(
                f"A hidden factor would erase the leader's gain if it explained "
                f"{best['robustness']:.0%} of the remaining variation in both routing and outcome."
            )
    if best["metric"] == "steerability":
        excellent = [row["model"] for row in rows if row["adjusted"] >= EXCELLENT_STEERABILITY]
        if excellent:
            remarks.append(
                f"Excellent ({EXCELLENT_STEERABILITY:.0%} or more): {', '.join(excellent)}."
            )
    if "classifier error" not in (best["note"] or ""):
        remedy = "" if best["evidence"] == "paired" else " `netlift label` corrects for them."
        remarks.append(
            "Where a metric rests on classified replies, the classifier's errors shrink gaps and "
            f"can reorder models.{remedy}"
        )
    return remarks


def _show_unranked(
    rows: list[_Row], timelines: Mapping[str, str], figures: Figures, by: str
) -> None:
    keys: dict[str, int] = {}
    for row in rows:
        for sentence in sentences(row["note"]):
            keys.setdefault(sentence, len(keys) + 1)
    show()
    show_table(
        (by, "n", "observed", "95% interval", "in use", "why"),
        (
            (
                row["model"],
                f"{row['n']:,}",
                figures.level(row["observed"]),
                figures.levels(row["observed_low"], row["observed_high"]),
                timelines.get(row["model"], "-"),
                ",".join(str(keys[sentence]) for sentence in sentences(row["note"])),
            )
            for row in rows
        ),
        right=(1, 2, 3),
    )
    show()
    for sentence, key in keys.items():
        paragraph(sentence, f"{key}. ")


def _timelines(segments: pl.DataFrame, by: str) -> dict[str, str]:
    days = segments.select("day", arm=arms_of(segments, by)).drop_nulls()
    spans = days.group_by("arm").agg(first=pl.col("day").min(), last=pl.col("day").max())
    return {
        arm: f"{first}" if first == last else f"{first} to {last}"
        for arm, first, last in spans.iter_rows()
    }


def _likely_pair(names: list[str], segments: pl.DataFrame, by: str) -> list[str]:
    """The first name and the next that shares a harness with it, which is easy to alternate."""
    uses = segments.select("harness", arm=arms_of(segments, by)).unique()
    beside = uses.join(uses.filter(arm=names[0]), on="harness", how="semi")["arm"].to_list()
    return [names[0], *sorted(names[1:], key=lambda name: name not in beside)[:1]]


def experiment_advice(names: list[str], segments: pl.DataFrame, config: Config, metric: str) -> str:
    spread = session_spread(segments, config, metric)
    pair = f"{names[0]} and {names[1] if len(names) > 1 else 'another'}"
    is_rate = Figures.of(metric, metrics_for(config.metrics)).unit == "rate"
    plan = f"at least {2 * config.estimation.min_sessions} sessions"
    if spread is not None and (is_rate or spread.mean > 0):
        gain = _PLANNED_POINTS if is_rate else _PLANNED_SHARE * spread.mean
        needed = sessions_needed(spread, gain, at_least=config.estimation.min_sessions)
        gap = f"{100 * _PLANNED_POINTS:.0f} points" if is_rate else f"{_PLANNED_SHARE:.0%}"
        plan = f"about {about(needed)} sessions in all, to find a gap of {gap}"
    return (
        f"For a real answer, alternate {pair} session by session, with all else the same, "
        f"for {plan}. `netlift power` plans other experiments."
    )


def show_profiles(
    by_profile: Mapping[str, pl.DataFrame], costs: pl.DataFrame, config: Config, by: str
) -> None:
    """Each model's place under every profile, beside what a success costs."""
    places = {
        profile: {
            row["model"]: f"{row['rank']} ({Figures().gain(row['net_gain'])})"
            for row in rows.drop_nulls("rank").iter_rows(named=True)
        }
        for profile, rows in by_profile.items()
    }
    names = list(dict.fromkeys(name for ranked in places.values() for name in ranked))
    if not names:
        return
    money = Figures.of("cost_to_success", metrics_for(config.metrics))
    cost = {
        row["model"]: money.level(row["observed"]) + " (observed)"
        if row["adjusted"] is None
        else money.level(row["adjusted"])
        for row in costs.drop_nulls("observed").iter_rows(named=True)
    }
    show()
    show("Rank (and net gain in points) under each profile:")
    show()
    show_table(
        (by, *places, "cost per success"),
        ((n, *(each.get(n, "-") for each in places.values()), cost.get(n, "-")) for n in names),
        right=range(1, len(places) + 2),
    )
    if not cost:
        show()
        paragraph("Cost needs logged tokens, and prices under [models] in netlift.toml.")
