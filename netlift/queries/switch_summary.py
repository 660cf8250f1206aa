"""The rows of a switch in the order of time, with the conclusions that every view draws."""

import shlex
from collections.abc import Sequence

from netlift.causal.inference import ALPHA
from netlift.causal.switch_notes import SwitchNote
from netlift.core.formatting import Figures
from netlift.queries.standings import Row

# What the summary and the line on the trend already say.
_TREND_CODES = {
    note.name
    for note in (SwitchNote.EARLIER_TREND, SwitchNote.TREND_POSSIBLE, SwitchNote.TREND_UNCHECKED)
}
_DOUBTS = {
    SwitchNote.EARLIER_TREND.name: "A trend began before the switch, so it may be the cause.",
    SwitchNote.RESTS_ON_SILENCE.name: "It rests on counting silence as acceptance.",
    SwitchNote.RESTS_ON_HABITS.name: "It rests on whether fixes were confirmed in words.",
}
_POINTS = Figures()


class SwitchSummary:
    """Each of `metrics` and `people` gains `before_*`, `after_*` and `change*`."""

    def __init__(self, rows: Sequence[Row]) -> None:
        first = rows[0]
        self.old = first["switched_from"]
        self.new = first["b"] if first["a"] == self.old else first["a"]
        self.day = first["switched_on"]
        is_a_new = first["a"] == self.new
        self.metrics = [_in_time_order(row, is_a_new) for row in rows]
        self.overall = self.metrics[0]
        self.people = [_in_time_order(person, is_a_new) for person in first["people"]]

    @property
    def command(self) -> str:
        return shlex.join(["netlift", "compare", self.new, self.old])

    @property
    def headline(self) -> str:
        row = self.overall
        verb = "showed no clear change"
        if row["p_value"] < ALPHA:
            verb = "rose" if row["change"] > 0 else "fell"
        who = "one person" if len(self.people) == 1 else f"the same {len(self.people):,} people"
        if self.people[0]["user_id"] is None and len(self.people) == 1:
            who = "these logs"
        doubts = (_DOUBTS[note["code"]] for note in row["notes"] if note["code"] in _DOUBTS)
        answer = (
            f"At the switch from {self.old} to {self.new}, around {self.day}, overall {verb} for "
            f"{who} at the same mix of tasks: {_POINTS.level(row['before_value'])} before and "
            f"{_POINTS.level(row['after_value'])} after, {_POINTS.gain(row['change'])} points "
            f"(95% interval {_POINTS.gains(row['change_low'], row['change_high'])})."
        )
        return " ".join([answer, *doubts])

    @property
    def trend(self) -> str:
        """What the check for an earlier trend in `overall` found."""
        row = self.overall
        if noted := [note["text"] for note in row["notes"] if note["code"] in _TREND_CODES]:
            return str(noted[0])
        return (
            f"No earlier trend shows: before the switch, overall moved {_POINTS.gain(row['trend'])}"
            f" points a week (95% interval {_POINTS.gains(row['trend_low'], row['trend_high'])})."
        )

    @property
    def remarks(self) -> list[str]:
        """The notes on `overall`, then the others, each with its metrics."""
        own = [note for note in self.overall["notes"] if note["code"] not in _TREND_CODES]
        about: dict[str, list[str]] = {}
        for row in self.metrics[1:]:
            for note in row["notes"]:
                if note not in self.overall["notes"]:
                    about.setdefault(note["text"], []).append(row["metric"])
        others = (f"{text} ({', '.join(metrics)})" for text, metrics in about.items())
        return [*(note["text"] for note in own), *others]


def _in_time_order(row: Row, is_a_new: bool) -> Row:
    sides = {"before": "b", "after": "a"} if is_a_new else {"before": "a", "after": "b"}
    turned = {
        f"{period}_{what}": row[f"{side}_{what}"]
        for period, side in sides.items()
        for what in ("n", "value")
    }
    ends = [row[f"difference{end}"] for end in ("", "_low", "_high")]
    if not is_a_new:
        ends = [None if end is None else -end for end in (ends[0], ends[2], ends[1])]
    return row | turned | dict(zip(("change", "change_low", "change_high"), ends, strict=True))
