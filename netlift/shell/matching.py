"""Finds the first rule that matches each call. Patterns run in Polars' linear-time engine."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netlift.shell.commands import Command, Trait
from netlift.shell.outputs import own_complaints, prefixed_lines
from netlift.shell.rules import FullRule, any_of, trait_bits
from netlift.shell.translation import translated
from netlift.shell.wrong_paths import has_silenced_failure

Mask = NDArray[np.bool_]


class CallBatch:
    """A batch of distinct calls, in the form that rules are tested against."""

    def __init__(self, calls: pl.DataFrame, commands: list[Command]) -> None:
        self.commands = commands
        self.texts = calls["command"]
        self.logged_outputs = calls["output"]
        self.outputs = translated(calls["output"])
        self.statuses = calls["tool_status"]
        self.exit_codes = calls["exit_code"].cast(pl.Float64).to_numpy()
        self.traits = np.array([command.traits for command in commands], dtype=np.int64)
        has_code = ~np.isnan(self.exit_codes)
        self.failed: Mask = np.where(has_code, self.exit_codes != 0, self._has_status("error"))
        self.failed &= ~self._has_status("not_run", "unknown_tool", "interrupted", "timeout")
        self.unknown: Mask = ~has_code & self._has_status("", "pending")
        # Some harnesses call a call "ok" whenever the shell answered, so that may mask too.
        is_called_ok = ~has_code & self._has_status("ok")
        is_zero = self.exit_codes == 0
        self.passed: Mask = is_zero | is_called_ok
        self.masked: Mask = is_called_ok | (is_zero & self._has_traits(Trait.MASKS.value))
        self._shows_all_actions = is_zero & ~self._has_traits(Trait.MASKS_ACTION.value)
        self.complaints = self._find_complaints()
        self._rows_by_name = defaultdict(list)
        for row, command in enumerate(commands):
            for name in command.program_names():
                self._rows_by_name[name].append(row)

    def first_matches(self, rules: Sequence[FullRule]) -> list[FullRule | None]:
        """For each call, the first rule that matches it."""
        matches = np.full(len(self.commands), -1)
        for position, rule in enumerate(rules):
            rows = np.flatnonzero((matches < 0) & self._candidates(rule))
            matches[self._matching_text(rule, rows)] = position
        return [rules[position] if position >= 0 else None for position in matches.tolist()]

    def _has_status(self, *statuses: str) -> Mask:
        return self.statuses.is_in(statuses).to_numpy()

    def _has_traits(self, bits: int) -> Mask:
        has_all: Mask = self.traits & bits == bits
        return has_all

    def _find_complaints(self) -> pl.Series:
        rows = np.flatnonzero(self.failed | self.unknown | self.masked)
        found = [""] * len(self.commands)
        for row, lines in zip(rows.tolist(), prefixed_lines(self.outputs[rows]), strict=True):
            if lines:
                own = own_complaints(lines, self.commands[row], self.texts[row], self.failed[row])
                found[row] = "\n".join(own)
        # With no sign of how a call ended, an empty output may just be missing from the log.
        silences = self._has_traits(Trait.SILENCES.value) & (self.failed | self.masked)
        for row in np.flatnonzero(silences).tolist():
            steps = self.commands[row].steps
            if has_silenced_failure(steps, self.exit_codes[row], self.outputs[row]):
                found[row] += "\nsilenced:"
        return pl.Series(found, dtype=pl.String)

    def _in_scope(self, rule: FullRule) -> Mask:
        """The calls to which the rule applies, given how they ended."""
        if rule.when == "always":
            return np.ones_like(self.failed)
        if rule.when == "not_failed":
            return self.masked | self.unknown
        doubtful = self.masked.copy() if rule.when == "masked" else np.zeros_like(self.failed)
        if rule.shows_failure and (rule.output or rule.complaint):
            doubtful |= self.unknown
        if not (rule.complaint or rule.programs or rule.overrides_printing):
            # What `cat` or `grep` prints is some file's contents, whatever it says.
            doubtful &= self._has_traits(Trait.ACTS.value) & ~self._shows_all_actions
            if not rule.traits:
                doubtful &= ~(self.passed & self._has_traits(Trait.SHOWS_CONTENTS.value))
        return self.failed | doubtful

    def _candidates(self, rule: FullRule) -> Mask:
        mask = self._in_scope(rule) & self._has_traits(trait_bits(rule.traits))
        mask &= self.traits & trait_bits(rule.unless_traits) == 0
        if rule.exit_codes:
            mask &= np.isin(self.exit_codes, rule.exit_codes)
        if rule.statuses:
            mask &= self._has_status(*rule.statuses)
        if rule.programs:
            mask &= self._runs_any(rule.programs)
        if rule.unless_programs:
            mask &= ~self._runs_any(rule.unless_programs)
        return mask

    def _runs_any(self, programs: tuple[str, ...]) -> Mask:
        runs_one = np.zeros_like(self.failed)
        for program in programs:
            runs_one[self._rows_by_name[program]] = True
        return runs_one

    def _matching_text(self, rule: FullRule, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        outputs = self.outputs if rule.reads_translation else self.logged_outputs
        for texts, patterns, is_wanted in (
            (self.complaints, rule.complaint, True),
            (outputs, rule.output, True),
            (self.texts, rule.command, True),
            (outputs, rule.unless_output, False),
        ):
            if patterns and len(rows):
                rows = rows[texts[rows].str.contains(any_of(patterns)).to_numpy() == is_wanted]
        return rows
