"""Two models or periods side by side, with the verdict first."""

from collections.abc import Mapping
from datetime import date

import polars as pl

from netlift.cli.output import paragraph, show, show_table
from netlift.core.formatting import Figures, p_text
from netlift.queries.standings import Row, figures_of
from netlift.settings.config import Config

BEFORE_AND_AFTER = (
    "A before-and-after comparison cannot show that the model changed. The mix of tasks is held "
    "fixed, but anything else that changed with the date, such as a prompt, a tool or the users' "
    "expectations, is part of the difference. A date picked after looking overstates it."
)


def show_comparison(
    frame: pl.DataFrame, config: Config, subject: str | None, declines: Mapping[str | None, date]
) -> None:
    """Prints the rows. `subject` names the model if they compare two of its periods."""
    rows = [row for row in frame.to_dicts() if row["a_n"] or row["b_n"]] or frame.to_dicts()[:1]
    paragraph(_verdict(rows, subject, declines))
    show()
    is_compared = any(row["difference"] is not None for row in rows)
    a, b = ("A", "B") if subject is None else (rows[0]["a"], rows[0]["b"])
    if subject is None:
        paragraph(f"A is {rows[0]['a']}, and B is {rows[0]['b']}.")
        show()
    if is_compared:
        header = ("metric", a, b, f"{a} - {b}", "95% interval", "p", "better")
        cells = [_compared(row, figures_of(row["metric"], config), a, b) for row in rows]
        show_table(header, cells, right=range(1, 6))
    else:
        header = ("metric", a, "95% interval", "n", b, "95% interval", "n")
        cells = [_described(row, figures_of(row["metric"], config)) for row in rows]
        show_table(header, cells, right=range(1, 7))
    show()
    for remark in _remarks(rows, subject):
        paragraph(remark, "- ")


def _verdict(rows: list[Row], subject: str | None, declines: Mapping[str | None, date]) -> str:
    overall, points = rows[0], Figures()
    a, b = overall["a"], overall["b"]
    if overall["difference"] is None:
        which = f"{a} and {b}" if subject is None else f"The two periods of {subject}"
        return f"{which} cannot be compared overall. {overall['notes'][0]['text']}"
    sign = -1 if overall["better"] == b and subject is None else 1
    low, high = sorted(sign * overall[f"difference_{end}"] for end in ("low", "high"))
    size = (
        f"{points.gain(sign * overall['difference'])} points "
        f"(95% interval {points.gains(low, high)})"
    )
    if subject is not None:
        change = {None: "shows no clear change", a: "did better"}.get(overall["better"])
        return f"{subject} {change or 'did worse'} overall in the later period: {size}."
    if overall["better"] is None:
        return f"No clear difference overall between {a} and {b}: {size}."
    winner, loser = (a, b)[::sign]
    if since := declines.get(winner):
        return f"{winner} led {loser} overall, by {size}, but has got worse since {since}."
    claim = "has a higher raw figure" if overall["evidence"] == "descriptive" else "is better"
    return f"{winner} {claim} than {loser} overall: {size}."


def _compared(row: Row, figures: Figures, a: str, b: str) -> tuple[str, ...]:
    better = {row["a"]: a, row["b"]: b, None: ""}[row["better"]]
    return (
        row["metric"],
        figures.level(row["a_value"]),
        figures.level(row["b_value"]),
        figures.gain(row["difference"]),
        figures.gains(row["difference_low"], row["difference_high"]),
        p_text(row["p_value"]),
        "not compared" if row["difference"] is None else better,
    )


def _described(row: Row, figures: Figures) -> tuple[str, ...]:
    cells = [row["metric"]]
    for side in "ab":
        interval = figures.levels(row[f"{side}_low"], row[f"{side}_high"])
        cells += [figures.level(row[f"{side}_value"]), interval, f"{row[f'{side}_n']:,}"]
    return tuple(cells)


def _remarks(rows: list[Row], subject: str | None) -> list[str]:
    about: dict[str, list[str]] = {}
    for row in rows:
        for note in row["notes"]:
            about.setdefault(note["text"], []).append(row["metric"])
    compared = [row for row in rows if row["difference"] is not None]
    remarks = [BEFORE_AND_AFTER] if subject is not None else []
    if compared:
        evidence = "" if subject else f"Evidence: {compared[0]['evidence']}. "
        remarks.append(
            f"{evidence}Differences of rates are in points. Apart from overall, p is corrected for "
            "looking at many metrics; the intervals are not."
        )
    if compared and subject is None and compared[0]["evidence"] != "descriptive":
        remarks.append(
            "The figures are for the tasks that these two share, so they can differ from the "
            "leaderboard's."
        )
    for sentence, metrics in about.items():
        is_general = len(metrics) == len(rows) or metrics == [row["metric"] for row in compared]
        remarks.append(sentence if is_general else f"{sentence} ({', '.join(metrics)})")
    return remarks
