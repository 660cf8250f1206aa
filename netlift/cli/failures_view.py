"""Groups of failures, for a person or for a program."""

import msgspec
import polars as pl

from netlift.cli.output import say, show, show_frame
from netlift.core.formatting import count_of
from netlift.failures.groups import KIND_NAMES, FailureGroup, Failures

_TABLE_GROUPS = 20


def show_failures(failures: Failures, output_format: str, limit: int | None) -> None:
    if output_format == "table":
        _show_groups(failures.groups, limit or _TABLE_GROUPS)
    else:
        rows = msgspec.to_builtins(failures.groups[:limit])
        # As objects, so that no group gains a key for a model that it never met.
        columns = {
            name: pl.Series([row[name] for row in rows], dtype=pl.Object)
            for name in FailureGroup.__struct_encode_fields__
        }
        show_frame(pl.DataFrame(columns), output_format)
    if failures.limited_to:
        say(
            f"Only the newest {failures.limited_to:,} sittings with a failure were read. "
            "--from and --to choose others."
        )


def _show_groups(groups: list[FailureGroup], limit: int) -> None:
    if not groups:
        show("No such failure is stored.")
    for number, group in enumerate(groups[:limit], 1):
        fixed = f", {group.fixed:,} with a known fix" if group.fixed else ""
        reason = f" ({group.reason})" if group.reason else ""
        show(f"{number}. {group.pattern}")
        show(
            f"   {KIND_NAMES[group.kind]}{reason}: {count_of(group.count, 'time')} in "
            f"{count_of(group.sessions, 'session')}{fixed}"
        )
        _show_field("models", ", ".join(f"{name} {n:,}" for name, n in group.models.items()))
        _show_examples(group)
        show()
    if len(groups) > limit:
        show(f"{count_of(len(groups) - limit, 'rarer group')} not shown; see --limit.")


def _show_examples(group: FailureGroup) -> None:
    if group.fixed is None:
        for example in group.examples:
            if example.text != group.pattern:
                _show_field("also said", example.text)
        return
    example = group.examples[0]
    _show_field("failed", example.command)
    _show_field("error", example.text)
    is_unchanged = example.fixed_by == example.command
    _show_field("fixed by", "the same command, run again" if is_unchanged else example.fixed_by)


def _show_field(name: str, text: str | None) -> None:
    for index, line in enumerate(text.splitlines() if text else ()):
        show(f"   {'' if index else name:<10} {line}")
