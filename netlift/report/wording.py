"""The answer and the diagnostics, in plain words."""

from collections.abc import Iterator, Sequence
from datetime import date

from netlift.core.formatting import Figures, count_of
from netlift.queries.alerts import Regression, declines
from netlift.queries.standings import Group, Lead, Row, Standings, figures_of
from netlift.queries.trials import TrialResult
from netlift.settings.config import Config

EVIDENCE = {
    "randomized": "Models were assigned by chance, so the gaps are caused by the models.",
    "paired": "The models were given the same tasks, so the gaps are caused by the models.",
    "adjusted": "Models were not assigned by chance. The gaps allow for what the logs show of "
    "each task, and for nothing that they do not.",
    "before_after": "The same people used one model and then the other. The intervals include how "
    "days and people vary.",
    "descriptive": "These are plain rates. They make no claim about cause.",
}
_POINTS = Figures()
_MAX_NAMED = 3
_UNLIKE_TASKS = 0.25


class ShortFigures(Figures):
    """Millions of tokens in three digits, so that an interval fits a phone."""

    def size(self, value: float) -> str:
        if self.unit == "rate" or abs(value) < 10_000:
            return super().size(value)
        rounded = float(f"{abs(value):.3g}")
        return f"{rounded / 1e6:,g}M" if rounded >= 1e6 else f"{rounded / 1e3:g}k"


def short_figures(metric: str, config: Config) -> Figures:
    return ShortFigures(figures_of(metric, config).unit)


def day_text(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def percent_text(share: float | None) -> str:
    """In whole per cent, but never a false 0%."""
    if share is None:
        return "–"
    return f"{float(f'{100 * share:.1g}'):g}%" if share < 0.01 else f"{share:.0%}"


def span_text(first: date, last: date) -> str:
    if first == last:
        return day_text(last)
    start = f"{first.day} {first:%b}" if first.year == last.year else day_text(first)
    return f"{start} to {day_text(last)}"


def answer(
    standings: Standings,
    first: date,
    min_sessions: int,
    regressions: Sequence[Regression],
    trials: Sequence[TrialResult],
) -> tuple[str, str]:
    """A headline on the days from `first`, in line with alerts and experiments, and its support."""
    if not standings.groups:
        return _no_ranking(standings.unranked, min_sessions)
    group, *others = standings.groups
    best, *rest = group.rows
    gain = (
        f"{_POINTS.size(best['net_gain'])} points above the average of "
        f"{'the two' if len(rest) == 1 else f'the {len(rest) + 1} models'} "
        f"(95% interval {_POINTS.gains(best['net_gain_low'], best['net_gain_high'])}, "
        f"n = {best['n']:,})"
    )
    left_out = sum(len(other.rows) for other in others) + len(standings.unranked)
    aside = f" {count_of(left_out, 'other model')} could not be compared." if left_out else ""
    among = ", of the models that can be compared" if left_out else ""
    if group.lead is Lead.NONE:
        return "No model is clearly ahead yet.", f"So far {best['model']} is {gain}.{aside}"
    if onset := declines(regressions, first).get(best["model"]):
        since = day_text(onset)
        headline = f"{best['model']} led over this period, but has got worse since {since}."
        if group.contenders:
            aside += f" {_either(group.contenders)} may be as good."
    elif best["evidence"] == "randomized" and any(trial.units_needed for trial in trials):
        # The leaderboard's interval does not allow for looking daily, and the experiment's does.
        headline = f"{best['model']} is ahead so far, but the experiment is not over."
    elif group.lead is Lead.CLEAR:
        headline = f"{best['model']} does the most for your users{among}."
    else:
        headline = f"{best['model']} leads, but {_either(group.contenders)} may be as good."
    return headline, f"On like tasks it scores {gain}.{_raw_contrast(group.rows)}{aside}"


def _either(names: Sequence[str]) -> str:
    if len(names) > _MAX_NAMED:
        return f"{len(names)} other models"
    return " or ".join(names) or "another"


def _raw_contrast(rows: Sequence[Row]) -> str:
    top = max(rows, key=lambda row: row["observed"] or 0)
    return "" if top is rows[0] else f" Raw rates alone would pick {top['model']}."


def _no_ranking(rows: Sequence[Row], min_sessions: int) -> tuple[str, str]:
    if not rows:
        return "There is no model to rank.", "No session here names one."
    if len(rows) > 1:
        return f"These {len(rows)} models cannot be ranked yet.", "This is what the logs do show."
    only = rows[0]
    if only["observed"] is None:
        return f"{only['model']} has no score yet.", "Nothing in its sessions could be judged."
    alone = "It is the only model here, so there is nothing to rank."
    if only["n"] < min_sessions:
        return f"{only['model']} has too few sessions for a score (n = {only['n']}).", alone
    span = _POINTS.levels(only["observed_low"], only["observed_high"])
    return (
        f"{only['model']} scores {only['observed']:.0%} overall.",
        f"The 95% interval is {span} (n = {only['n']:,}). {alone}",
    )


def diagnostics(group: Group) -> Iterator[str]:
    """What to be wary of in a group's ranking."""
    best = group.best
    yield from group.notes
    before, after = (
        max(row[f"imbalance_{when}"] or 0 for row in group.rows) for when in ("before", "after")
    )
    if before > _UNLIKE_TASKS:
        yield (
            f"The models were given unlike tasks. The widest gap is {before:.2f} standard "
            f"deviations, and {after:.2f} after weighting"
            f"{', which did not close it' if after > _UNLIKE_TASKS else ''}."
        )
    if group.is_premature:
        yield (
            "If you look every day, wait before you act: allowing for repeated looks, the "
            f"leader's gain lies between {_POINTS.gain(best['anytime_low'])} and "
            f"{_POINTS.gain(best['anytime_high'])} points."
        )
    if group.robustness is not None:
        yield (
            "Something that the logs do not show would erase the leader's gain if it explained "
            f"{group.robustness:.0%} of what is left unexplained, in both the choice of model "
            "and the result."
        )
    if not group.is_label_corrected:
        yield (
            "A classifier reads people's replies. Its mistakes shrink the gaps and can swap close "
            "models. Labelling a sample with netlift label corrects for them."
        )
