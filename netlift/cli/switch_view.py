"""What changed at a switch of models: the answer, the metrics, the people, and the caveats."""

from collections.abc import Sequence

from netlift.cli.output import paragraph, show, show_table
from netlift.core.formatting import Figures, p_text
from netlift.queries.standings import Row, figures_of
from netlift.queries.switch_summary import SwitchSummary
from netlift.settings.config import Config

_MAX_PEOPLE = 20
_SIDES = ("before", "after", "change", "95% interval")


def show_switch(rows: Sequence[Row], config: Config) -> None:
    switch = SwitchSummary(rows)
    paragraph(switch.headline)
    show()
    show_table(
        ("metric", *_SIDES, "p", "n"),
        (
            (
                row["metric"] + ("" if row["higher_is_better"] else " *"),
                *_cells(row, figures_of(row["metric"], config)),
                p_text(row["p_value"]),
                _sizes(row),
            )
            for row in switch.metrics
        ),
        right=range(1, 7),
    )
    show("\n* Lower is better.\n\nOverall, for each person:\n")
    show_table(
        ("user", "switched", *_SIDES, "n"),
        (
            (row["user_id"] or "-", str(row["switched_on"]), *_cells(row, Figures()), _sizes(row))
            for row in switch.people[:_MAX_PEOPLE]
        ),
        right=range(2, 7),
    )
    if (more := len(switch.people) - _MAX_PEOPLE) > 0:
        show(f"And {more:,} more, in --format json.")
    show()
    method = (
        "Evidence: before_after. Intervals include how days and people vary, and a person's own "
        "needs 3 days a side. n is the segments before and after, and changes of rates are in "
        "points. Apart from overall, p is corrected for looking at many metrics; the intervals "
        "are not. The classifier's errors shrink changes."
    )
    for remark in (switch.trend, *switch.remarks, method):
        paragraph(remark, "- ")


def show_offer(row: Row, options: Sequence[str]) -> None:
    """A switch that nobody asked about, from its row on `overall`."""
    switch = SwitchSummary([row])
    show()
    paragraph(f"{switch.headline} That is no rank. For every metric and person:")
    show(f"  {' '.join([switch.command, *options])}")


def _cells(row: Row, figures: Figures) -> tuple[str, ...]:
    return (
        figures.level(row["before_value"]),
        figures.level(row["after_value"]),
        figures.gain(row["change"]),
        figures.gains(row["change_low"], row["change_high"]),
    )


def _sizes(row: Row) -> str:
    return f"{row['before_n']:,}/{row['after_n']:,}"
