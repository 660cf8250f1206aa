"""A trial's verdict and plan in words, which the terminal, the JSON and the report share."""

from collections.abc import Iterator, Sequence

from netlift.causal.trial import GOOD_COMPLIANCE, MIN_COMPLIANCE, MetricRow, Trial, Verdict
from netlift.causal.trial_checks import DOUBTFUL_BELOW, FAILS_BELOW, TrialCheck
from netlift.causal.trial_plan import TrialPlan
from netlift.core.formatting import count_of, rough_count
from netlift.queries.standings import figures_of
from netlift.settings.config import Config

UNIT_NAMES = {"session": "sessions", "day": "person-days", "user": "people"}
TO_SHORTEN = "More people would shorten it, and netlift shadow replays past tasks with no wait."

_FAULTS = {
    TrialCheck.SPLIT: "the draws are not split as the weights say",
    TrialCheck.NO_SESSION: "more draws of one arm left no session",
    TrialCheck.RELAUNCHES: "one arm is more often relaunched at once",
    TrialCheck.OPENERS: "the opening requests differ by arm",
}
_REMEDIES = {
    TrialCheck.SPLIT: "Some draws may be missing. Add every teammate's draws as a source.",
    TrialCheck.NO_SESSION: (
        "Check that each agent's logs are a source, and that each arm's command starts. If "
        "people quit when they see an arm, begin again under a new name."
    ),
    TrialCheck.RELAUNCHES: (
        "People seem to draw again until they like the arm. Begin again under a new name, and "
        "keep the arm that comes."
    ),
    TrialCheck.OPENERS: (
        "Tasks seem to be chosen to suit the model, which alone can make a gap. Begin again under "
        "a new name, and choose the task before you launch."
    ),
}


def gap_text(gap: float, metric: str, config: Config) -> str:
    unit = " points" if figures_of(metric, config).unit == "rate" else "%"
    return f"{100 * gap:.3g}{unit}"


def duration_text(days: int) -> str:
    if days < 14:
        return count_of(days, "day")
    if days < 70:
        return count_of(round(days / 7), "week")
    return count_of(round(days / 30.4), "month") if days < 730 else f"{days / 365:,.0f} years"


def row_gaps(row: MetricRow, config: Config) -> str:
    """An arm's gap to the leader, with its interval."""
    if row.gap is None or row.gap_low is None or row.gap_high is None:
        return "-"
    form = "{:+.1f}" if figures_of(row.metric, config).unit == "rate" else "{:+,.0f}%"
    gap, low, high = (form.format(100 * each) for each in (row.gap, row.gap_low, row.gap_high))
    return f"{gap} ({low} to {high})"


def _too_few_people(plan: TrialPlan, gap: float, metric: str, config: Config) -> str:
    reach = ""
    if plan.gap_within_reach:
        reach = f", enough for a gap of {gap_text(round(plan.gap_within_reach, 2), metric, config)}"
    return (
        f"Too few people to draw by user: finding a gap of {gap_text(gap, metric, config)} takes "
        f"about {rough_count(plan.units)}, and the logs show {plan.people:,}{reach}. "
        'Use unit = "day" or "session".'
    )


def sentence(trial: Trial, metrics: Sequence[MetricRow]) -> str:
    settings, config = trial.settings, trial.config
    worth = gap_text(settings.min_gain, settings.metric, config)
    match trial.verdict:
        case Verdict.WITHHELD:
            faults = [_FAULTS[check] for check in trial.checks_under(FAILS_BELOW)]
            fault = ", and ".join(faults) or "too much of the work ran on another model than drawn"
            return f"No verdict: {fault}."
        case Verdict.WINNER:
            rows = (row for row in metrics if row.metric == settings.metric and row.gap is not None)
            rival = min(rows, key=lambda row: abs(row.gap or 0))
            unit = " points" if figures_of(settings.metric, config).unit == "rate" else ""
            return (
                f"Stop: {trial.leader} wins on {settings.metric}. Against it, {rival.arm} is at "
                f"{row_gaps(rival, config).replace(' (', f'{unit} (always-valid 95% interval ')}."
            )
        case Verdict.NO_GAP:
            arms = list(zip(trial.arms, trial.decision.is_beaten, strict=True))
            behind = ", ".join(arm for arm, is_beaten in arms if is_beaten)
            return (
                f"Stop: any gap in {settings.metric} between "
                f"{' and '.join(arm for arm, is_beaten in arms if not is_beaten)} is smaller than "
                f"the {worth} worth having.{f' Behind them: {behind}.' if behind else ''}"
            )
        case Verdict.TOO_FEW_PEOPLE:
            return _too_few_people(trial.plan, settings.min_gain, settings.metric, config)
    plan, units = trial.plan, UNIT_NAMES[settings.unit]
    size = f"about {rough_count(plan.units)} {units}"
    slow = f" {TO_SHORTEN}" if plan.is_slow else ""
    if trial.draws.is_empty():
        time = f", or {duration_text(plan.days)} at your pace" if plan.days else ""
        return (
            f"Keep going: finding a gap of {worth} takes {size}{time}.{slow} "
            "No draw has been read yet."
        )
    time = f", for about {duration_text(plan.days)} more" if plan.days else ""
    return (
        f"Keep going{time}: finding a gap of {worth} takes {size}, with {trial.units:,} counted "
        f"so far. A larger gap shows sooner.{slow}"
    )


def notes_on(trial: Trial) -> Iterator[str]:
    failed = trial.checks_under(FAILS_BELOW)
    yield from (_REMEDIES[check] for check in failed)
    for check in trial.checks_under(DOUBTFUL_BELOW):
        if check not in failed:
            yield f"It may be that {_FAULTS[check]}. There is no verdict until that is clearer."
    if trial.is_winner_favoured and not failed:
        yield (
            f"{trial.leader} is ahead, but its opening requests look easier. More sessions will "
            "tell whether that is chance."
        )
    for row in trial.arms_complying_under(GOOD_COMPLIANCE):
        yield (
            f"Only {row.compliance:.0%} of the tasks drawn for {row.arm} began on {row.model}. "
            "They all count for that arm, which shrinks any gap."
        )
    if trial.arms_complying_under(MIN_COMPLIANCE):
        yield "If the logs spell a model another way, add that to its aliases under [models]."
    yield from (check.value.note()["text"] for check in trial.lost_readings)
    if trial.is_metric_missing:
        yield f"Some arm has no {trial.settings.metric}. See netlift leaderboard --metric for why."
    elif trial.is_coverage_uneven:
        yield f"{trial.settings.metric} is observed more often in one arm, which can bias the gap."
    if ambiguous := sum(row.ambiguous for row in trial.arm_rows):
        yield (
            f"Left out as ambiguous: {count_of(ambiguous, 'draw')}, each within two minutes of "
            "another launch in its folder."
        )
    if open_ := trial.segments["sitting_id"].n_unique() - trial.closed["sitting_id"].n_unique():
        yield f"Not counted until 12 hours have passed idle: {count_of(open_, 'session')}."
    if trial.verdict is Verdict.NO_GAP:
        yield "Where a metric rests on classified replies, the classifier's errors shrink gaps."
