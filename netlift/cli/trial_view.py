"""An experiment for a person: the verdict, the arms, the metrics, then what to be wary of."""

from netlift.cli.output import paragraph, show, show_table
from netlift.core.formatting import Figures, p_text
from netlift.queries.standings import figures_of
from netlift.queries.trial_wording import row_gaps
from netlift.queries.trials import TrialResult
from netlift.settings.config import Config


def show_trial(result: TrialResult, config: Config) -> None:
    paragraph(result.message)
    if any(arm.draws for arm in result.arms):
        _show_arms(result)
    if result.units:
        _show_metrics(result, config)
    if result.notes:
        show()
    for note in result.notes:
        paragraph(note, "- ")


def _show_arms(result: TrialResult) -> None:
    show()
    counts = ("draws", "no_session", "ambiguous", "relaunched", "sessions")
    show_table(
        ("arm", "model", *(name.replace("_", " ") for name in counts), "on its model"),
        (
            (
                row.arm,
                row.model,
                *(f"{getattr(row, name):,}" for name in counts),
                Figures().level(row.compliance),
            )
            for row in result.arms
        ),
        right=range(2, 8),
    )
    show()
    checks = (f"{row.check.replace('_', ' ')} {p_text(row.p_value)}" for row in result.checks)
    paragraph(f"Checks that the arms are alike, as p-values: {', '.join(checks)}.")


def _show_metrics(result: TrialResult, config: Config) -> None:
    show()
    arms = [row.arm for row in result.arms]
    gaps = [f"{arm} against {result.leader}" for arm in arms if arm != result.leader]
    show_table(
        ("metric", *arms, *gaps),
        (
            (
                name + ("" if rows[0].higher_is_better else " (lower is better)"),
                *(figures_of(name, config).level(row.level) for row in rows),
                *(row_gaps(row, config) for row in rows if row.arm != result.leader),
            )
            for name, rows in result.by_metric().items()
        ),
        right=range(1, 2 * len(arms)),
    )
    show()
    paragraph(
        "Gaps are in points, or percent of what is spent, with always-valid 95% intervals. Only "
        f"{result.metric} decides; among the many others, one may stand out by chance."
    )
