"""Groups of failures, for a person or for a program."""

import msgspec
import polars as pl

from netlift.cli.output import say, show, show_frame
from netlift.core.formatting import count_of
from netlift.failures.episodes import CORRECTION
from netlift.failures.groups import KIND_NAMES, FailureGroup, Failures

_TABLE_GROUPS = 20
_NAMED_SESSIONS = 2


def show_failures(failures: Failures, output_format: str, limit: int | None) -> None:
    if output_format == "table":
        _show_groups(failures, limit or _TABLE_GROUPS)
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
            f"Only the newest {failures.limited_to:,} sittings with a failure were read, "
            "so no rate is given. --from and --to choose others."
        )


def _show_groups(failures: Failures, limit: int) -> None:
    groups = failures.groups
    if not groups:
        show("No such failure is stored.")
        return
    for number, group in enumerate(groups[:limit], 1):
        fixed = f"; {group.fixed:,} with a known fix" if group.fixed else ""
        reason = f" ({group.reason})" if group.reason else ""
        show(f"{number}. {group.instruction or group.pattern}")
        show(f"   {KIND_NAMES[group.kind]}{reason}: {_frequency(group, failures)}{fixed}")
        _show_field("models", ", ".join(_model_counts(group)))
        _show_examples(group)
        more = group.sessions - _NAMED_SESSIONS
        named = " ".join(group.session_ids[:_NAMED_SESSIONS])
        _show_field("sessions", f"{named} and {more:,} more" if more > 0 else named)
        show()
    if len(groups) > limit:
        show(f"{count_of(len(groups) - limit, 'rarer group')} not shown; see --limit.")
    say("To read a session: netlift explain SESSION")


def _frequency(group: FailureGroup, failures: Failures) -> str:
    if group.out_of is None or failures.sessions is None:
        return f"{count_of(group.count, 'time')} in {count_of(group.sessions, 'session')}"
    chances = count_of(group.out_of, "follow-up" if group.kind == CORRECTION else "shell call")
    return (
        f"{group.count:,} of {chances} ({_percent(group.rate)}), in {group.sessions:,} of "
        f"{count_of(failures.sessions, 'session')} ({_percent(group.session_rate)})"
    )


def _model_counts(group: FailureGroup) -> list[str]:
    if group.model_rates is None:
        return [f"{name} {count:,}" for name, count in group.models.items()]
    return [
        f"{name} {each.count:,} of {each.out_of:,} ({_percent(each.rate)})"
        for name, each in group.model_rates.items()
    ]


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{float(f'{100 * rate:.2g}'):g}%"


def _show_examples(group: FailureGroup) -> None:
    if group.fixed is None:
        for example in group.examples:
            if example.text != (group.instruction or group.pattern):
                _show_field("said" if group.instruction else "also said", example.text)
        return
    example = group.examples[0]
    _show_field("failed", example.command)
    _show_field("error", example.text)
    is_unchanged = example.fixed_by == example.command
    _show_field("fixed by", "the same command, run again" if is_unchanged else example.fixed_by)


def _show_field(name: str, text: str | None) -> None:
    for index, line in enumerate(text.splitlines() if text else ()):
        show(f"   {'' if index else name:<10} {line}")
