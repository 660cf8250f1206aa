"""Runs the rules over many texts at once.

One pass picks the lines on which any rule may match, and the rules then see each such line once.
A line that changed is tried again until it is stable, so redacting twice changes nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from netlift.privacy.credentials import CREDENTIAL_RULES, NAMED_VALUE
from netlift.privacy.keys import KEY_RULES, PRIVATE_KEY, PRIVATE_KEY_END
from netlift.privacy.personal import PERSONAL_RULES
from netlift.privacy.rule import Rule, Span, without_brackets
from netlift.privacy.settings import PrivacySettings

WITHHELD = "[WITHHELD]"

_LINE_RULES = (*KEY_RULES, *CREDENTIAL_RULES, *PERSONAL_RULES)
_BLOCK_RULES = (PRIVATE_KEY, PRIVATE_KEY_END, NAMED_VALUE)
_BLOCK_HINT = r"PRIVATE KEY|(?:PASSWORD|PASSWD|SECRET|TOKEN|_KEY)[\\\x22'`,\sn]+[vV]alue"
_MAX_ROUNDS = 8
_MASK = re.compile(r"\[[A-Z_]{1,40}\]")


@dataclass
class Redacted:
    texts: pl.Series
    # The kinds of the values that were masked, for each row that changed.
    masked: dict[int, list[str]]

    def counts(self) -> Counter[str]:
        return Counter(kind for kinds in self.masked.values() for kind in kinds)


def redact_texts(texts: pl.Series, settings: PrivacySettings) -> Redacted:
    """Nulls stay null. A text on which a detector fails is withheld whole."""
    try:
        return _redact(without_brackets(texts), settings)
    except (Exception, pl.exceptions.PanicException):
        # The error is dropped because it may quote the text. Halving finds the texts at fault,
        # so that their neighbours are kept.
        if len(texts) == 1:
            return Redacted(pl.Series(texts.name, [WITHHELD]), {0: ["withheld"]})
    middle = len(texts) // 2
    first, second = redact_texts(texts[:middle], settings), redact_texts(texts[middle:], settings)
    shifted = {row + middle: kinds for row, kinds in second.masked.items()}
    return Redacted(pl.concat([first.texts, second.texts]), first.masked | shifted)


def allowed_spans(texts: pl.Series, settings: PrivacySettings) -> dict[int, list[Span]]:
    return _find([Rule("allowed", pattern, is_ascii=False) for pattern in settings.allow], texts)


def _redact(texts: pl.Series, settings: PrivacySettings) -> Redacted:
    result = Redacted(texts, {})
    blocks = texts.str.contains(_BLOCK_HINT).arg_true()
    _apply(result, blocks, lambda some: _mask_until_stable(some, _BLOCK_RULES, settings))
    _mask_lines(result, settings)
    return result


def _apply(result: Redacted, rows: pl.Series, step: Callable[[pl.Series], Redacted]) -> None:
    if rows.is_empty():
        return
    done = step(result.texts.gather(rows))
    if done.masked:
        result.texts = result.texts.clone().scatter(rows, done.texts)
        indexes = rows.to_list()
        for index, kinds in done.masked.items():
            result.masked.setdefault(indexes[index], []).extend(kinds)


def _mask_lines(result: Redacted, settings: PrivacySettings) -> None:
    team_rules = [
        Rule(name.lower(), pattern, is_ascii=False) for name, pattern in settings.patterns.items()
    ]
    line = pl.col("line")
    lines = (
        result.texts.str.split("\n").to_frame("line").with_row_index("row").explode("line")
    ).drop_nulls()
    may_match = line.str.contains("|".join(rule.pattern for rule in _LINE_RULES))
    for rule in team_rules:
        may_match |= line.str.contains(rule.pattern)
    suspects = lines.filter(may_match)["line"].unique()
    if suspects.is_empty():
        return
    done = _mask_until_stable(suspects, [*team_rules, *_LINE_RULES], settings)
    if not done.masked:
        return
    changed = list(done.masked)
    changes = pl.DataFrame({"line": suspects[changed], "new": done.texts[changed], "id": changed})
    lines = lines.join(changes, on="line", how="left", maintain_order="left")
    for row, index in lines.select("row", "id").drop_nulls().iter_rows():
        result.masked.setdefault(row, []).extend(done.masked[index])
    rebuilt = (
        lines.filter(pl.col("row").is_in(list(result.masked)))
        .group_by("row", maintain_order=True)
        .agg(pl.coalesce("new", "line"))
    )
    result.texts = result.texts.clone().scatter(rebuilt["row"], rebuilt["new"].list.join("\n"))


def _mask_until_stable(
    texts: pl.Series, rules: Sequence[Rule], settings: PrivacySettings
) -> Redacted:
    current: list[str] = texts.to_list()
    masked: dict[int, list[str]] = defaultdict(list)
    rows = list(range(len(current)))
    for _ in range(_MAX_ROUNDS):
        batch = pl.Series([current[row] for row in rows], dtype=pl.String)
        allowed, changed = allowed_spans(batch, settings), []
        for index, spans in _find(rules, batch).items():
            row = rows[index]
            current[row], kinds = mask_spans(current[row], spans, allowed.get(index, ()))
            if kinds:
                masked[row].extend(kinds)
                changed.append(row)
        rows = changed
        if not rows:
            break
    for row in rows:
        current[row], masked[row] = WITHHELD, ["withheld"]
    return Redacted(pl.Series(texts.name, current, dtype=pl.String), masked)


def _find(rules: Iterable[Rule], texts: pl.Series) -> dict[int, list[Span]]:
    spans = defaultdict(list)
    for rule in rules:
        for row, span in rule.find(texts):
            spans[row].append(span)
    return spans


def mask_spans(text: str, spans: list[Span], allowed: Sequence[Span]) -> tuple[str, list[str]]:
    """Spans that overlap become one mask, named by the first. Masks are never masked again."""
    exempt = bytearray(len(text))
    for start, end in [*(span[:2] for span in allowed), *(m.span() for m in _MASK.finditer(text))]:
        exempt[start:end] = b"\1" * (end - start)
    parts, kinds, position = [], [], 0
    for start, end, kind in sorted(spans, key=lambda span: span.start):
        if exempt.find(0, start, end) < 0:
            continue
        if start >= position:
            parts += [text[position:start], f"[{kind.upper()}]"]
            kinds.append(kind)
        position = max(position, end)
    return "".join([*parts, text[position:]]), kinds
