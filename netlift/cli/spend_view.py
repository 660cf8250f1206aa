"""Spending, for a person to read."""

from typing import Any

import polars as pl

from netlift.cli.output import paragraph, say, show, show_table
from netlift.core.formatting import count_of, list_days, money
from netlift.queries.spending import GROUPINGS, Spending
from netlift.queries.task_costs import TaskCosts

_SUMMARY_MODELS = 8
_COUNTS = {
    "sessions": "sessions",
    "input": "input_tokens",
    "of it cached": "cached_tokens",
    "output": "output_tokens",
}


def show_summary(spending: Spending, tasks: TaskCosts) -> None:
    """The dearest models, for the end of a run."""
    show_breakdown(spending, tasks, "model", _SUMMARY_MODELS)


def show_breakdown(spending: Spending, tasks: TaskCosts, grouping: str, limit: int | None) -> None:
    if spending.rows.is_empty():
        show("No stored call of that period has a count of tokens.")
        return
    groups, total = spending.by(grouping), spending.total().row(0, named=True)
    shown = limited(groups, grouping, limit)
    rows = [_cells(row[GROUPINGS[grouping]] or "(unnamed)", row) for row in shown.to_dicts()]
    if len(shown) < len(groups):
        rows.append([f"and {len(groups) - len(shown):,} more"])
    days = spending.rows["day"].unique().sort().to_list()
    show(f"Tokens and cost on {list_days(days)}:")
    show_table((grouping, *_COUNTS, "cost"), [*rows, _cells("total", total)], right=range(1, 6))
    show()
    for line in (*_task_lines(tasks, total["currency"]), *tasks.notes(), *spending.notes()):
        paragraph(line)
    warn_of_stale_tasks(tasks)


def warn_of_stale_tasks(tasks: TaskCosts) -> None:
    if tasks.stale_days:
        say(f"The figures on tasks leave out {list_days(tasks.stale_days)}. Run: netlift run")


def limited(groups: pl.DataFrame, grouping: str, limit: int | None) -> pl.DataFrame:
    """The latest days, or the dearest of anything else."""
    if limit is None:
        return groups
    return groups.tail(limit) if grouping == "day" else groups.head(limit)


def _cells(name: object, row: dict[str, Any]) -> list[str]:
    counts = ("-" if row[column] is None else f"{row[column]:,}" for column in _COUNTS.values())
    return [str(name), *counts, cost_text(row)]


def cost_text(row: dict[str, Any]) -> str:
    cost = money(row["cost"], row["currency"])
    if not row["unpriced_calls"]:
        return cost
    return "no price" if row["cost"] is None else f"over {cost}"


def _task_lines(tasks: TaskCosts, currency: str | None) -> list[str]:
    row = tasks.total().row(0, named=True)
    lines = []
    if row["finished_tasks"]:
        given_up = row["tasks"] - row["finished_tasks"]
        waste = f"; the average also pays for {given_up:,} given up" if given_up else ""
        lines.append(
            f"A finished task cost {money(row['cost_per_finished_task'], currency)} on average, "
            f"and {money(tasks.median(), currency)} at the median "
            f"({count_of(row['finished_tasks'], 'task')}{waste})."
        )
    if row["rework_share"] is not None:
        lines.append(
            f"Rework after pushback took {row['rework_share']:.0%} of what tasks cost: "
            f"{money(row['rework_cost'], currency)}, in {row['reworked_tasks']:,} of "
            f"{count_of(row['tasks'], 'task')}. A classifier decides what is pushback."
        )
    return lines
