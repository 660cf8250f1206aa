"""A leaderboard for a person: the answer, then the table, then what to be wary of."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date

import polars as pl

from netlift.cli.output import paragraph, show, show_table
from netlift.cli.switch_view import show_offer
from netlift.core.formatting import Figures, p_text
from netlift.core.metrics import EXCELLENT_STEERABILITY
from netlift.queries.experiments import Experiment
from netlift.queries.leaderboard import Leaderboard
from netlift.queries.standings import SILENCE, Group, Lead, Row, Standings, figures_of
from netlift.settings.config import Config

_EVIDENCE = {
    "randomized": "Randomized: the models were assigned by chance, as was recorded.",
    "paired": "Paired: the models were given the same tasks.",
    "adjusted": "Adjusted for what was known before each answer, not randomized.",
    "descriptive": "Descriptive: no causal claim.",
}


def show_leaderboard(
    board: Leaderboard,
    config: Config,
    by: str = "model",
    declines: Mapping[str | None, date] | None = None,
    period: Sequence[str] = (),
) -> None:
    """`declines` says when models got worse. `period` holds the options that chose the days."""
    if not board.rows:
        paragraph(f"No session here names a {by}, so there is nothing to rank.")
        return
    metric, standings = board.rows[0]["metric"], Standings(board.rows)
    figures = figures_of(metric, config)
    for index, group in enumerate(standings.groups):
        if index:
            show()
            paragraph("Another group, whose gains cannot be compared with those above.")
        _show_group(group, figures, by, (declines or {}).get(group.best["model"]))
    if not standings.groups:
        paragraph(
            f"No {by} can be ranked on {metric} yet. What follows only describes the logs: "
            "the tasks may differ, so a better figure need not mean a better choice."
        )
    elif standings.unranked:
        show("\nNot ranked (descriptive only):")
    if standings.unranked:
        periods = {
            name: f"{first}" if first == last else f"{first} to {last}"
            for name, (first, last) in board.periods.items()
        }
        _show_unranked(standings.unranked, periods, figures, by)
    for row in board.switches:
        show_offer(row, period)
    if board.experiment:
        show_experiment(board.experiment)


def _show_group(group: Group, figures: Figures, by: str, worse_since: date | None) -> None:
    paragraph(_answer(group, figures, worse_since))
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
            for row in group.rows
        ),
        right=range(2, 9),
    )
    show()
    for remark in _remarks(group, figures):
        paragraph(remark, "- ")


def _answer(group: Group, figures: Figures, worse_since: date | None) -> str:
    best = group.best
    name, metric = best["model"], best["metric"]
    gain = (
        f"{figures.gain(best['net_gain'])} {figures.gain_unit} against the average "
        f"(95% interval {figures.gains(best['net_gain_low'], best['net_gain_high'])})"
    )
    if best["evidence"] == "descriptive":
        return f"{name} has the best raw {metric}, {gain}. That may be the tasks it was given."
    if group.lead is Lead.NONE:
        return f"The data show no clear difference on {metric}. {name} is ahead so far: {gain}."
    rivals = " or ".join(group.contenders) or "another"
    if worse_since and metric == "overall":
        doubt = "" if group.lead is Lead.CLEAR else f" {rivals} may be as good."
        return f"{name} led on {metric}, by {gain}, but has got worse since {worse_since}.{doubt}"
    if group.lead is Lead.CLEAR:
        return f"{name} is best on {metric}: {gain}."
    return f"{name} leads on {metric}, {gain}, but {rivals} may be as good."


def _rank_text(row: Row) -> str:
    is_settled = row["rank_best"] == row["rank_worst"]
    return f"{row['rank']}" + ("" if is_settled else f" ({row['rank_best']}-{row['rank_worst']})")


def _remarks(group: Group, figures: Figures) -> Iterator[str]:
    best = group.best
    yield (
        f"{_EVIDENCE[best['evidence']]} Gains are against the group's mean of "
        f"{figures.level(best['baseline'])}, by {best['method']}"
        f"{'' if best['higher_is_better'] else '; lower is better'}."
    )
    yield from group.notes
    if group.is_premature:
        span = figures.gains(best["anytime_low"], best["anytime_high"])
        yield f"If you check daily, wait: the leader's always-valid interval is {span}."
    if group.robustness is not None:
        yield (
            f"A hidden factor would erase the leader's gain if it explained "
            f"{group.robustness:.0%} of the remaining variation in both routing and outcome."
        )
    excellent = [row["model"] for row in group.rows if row["adjusted"] >= EXCELLENT_STEERABILITY]
    if excellent and best["metric"] == "steerability":
        yield f"Excellent ({EXCELLENT_STEERABILITY:.0%} or more): {', '.join(excellent)}."
    if group.may_count_silence:
        yield SILENCE
    if not group.is_label_corrected:
        remedy = "" if best["evidence"] == "paired" else " `netlift label` corrects for them."
        yield (
            "Where a metric rests on classified replies, the classifier's errors shrink gaps and "
            f"can reorder models.{remedy}"
        )


def _show_unranked(rows: list[Row], periods: Mapping[str, str], figures: Figures, by: str) -> None:
    reasons = list(dict.fromkeys(note["text"] for row in rows for note in row["notes"]))
    show()
    show_table(
        (by, "n", "observed", "95% interval", "in use", "why"),
        (
            (
                row["model"],
                f"{row['n']:,}",
                figures.level(row["observed"]),
                figures.levels(row["observed_low"], row["observed_high"]),
                periods.get(row["model"], "-"),
                ",".join(str(reasons.index(note["text"]) + 1) for note in row["notes"]),
            )
            for row in rows
        ),
        right=(1, 2, 3),
    )
    show()
    for number, reason in enumerate(reasons, 1):
        paragraph(reason, f"{number}. ")


def show_experiment(experiment: Experiment) -> None:
    show()
    paragraph(experiment.advice)
    show(f"  {experiment.command}")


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
    money = figures_of("cost_to_success", config)
    cost = {
        row["model"]: money.level(row["observed"]) + " (observed)"
        if row["adjusted"] is None
        else money.level(row["adjusted"])
        for row in costs.drop_nulls("observed").iter_rows(named=True)
    }
    show("\nRank (and net gain in points) under each profile:\n")
    show_table(
        (by, *places, "cost per success"),
        ((n, *(each.get(n, "-") for each in places.values()), cost.get(n, "-")) for n in names),
        right=range(1, len(places) + 2),
    )
    if not cost:
        show()
        paragraph("Cost needs logged tokens, and prices under [models] in netlift.toml.")
