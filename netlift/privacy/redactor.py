"""Runs the rules over many texts at once.

The rules see each distinct line once. A line that changed is tried again until it is stable, so
redacting twice changes nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from netlift.privacy import credentials, keys, personal
from netlift.privacy.rule import Rule, RuleSet, Span, without_brackets
from netlift.privacy.settings import PrivacySettings

WITHHELD = "[WITHHELD]"

# Where two start at the same place, the earlier one names the mask.
_LINE_RULES: tuple[Rule | RuleSet, ...] = (
    keys.PROVIDER_KEY,
    keys.ENCODED_KEYS,
    credentials.ASSIGNMENTS,
    credentials.COMMANDS,
    credentials.SPOKEN_PASSWORD,
    personal.EMAILS,
    personal.HOME_PATHS,
    personal.LOGINS,
    personal.NUMBERS,
)
_BLOCK_RULES = (keys.PRIVATE_KEY, keys.PRIVATE_KEY_END, credentials.NAMED_VALUE)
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
    lines = result.texts.str.split("\n").to_frame("line").with_row_index("row").explode("line")
    suspects = lines["line"].drop_nulls().unique()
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
    texts: pl.Series, rules: Sequence[Rule | RuleSet], settings: PrivacySettings
) -> Redacted:
    current: dict[int, str] = {}
    masked: dict[int, list[str]] = defaultdict(list)
    rows: Sequence[int] = range(len(texts))
    batch = texts
    for _ in range(_MAX_ROUNDS):
        found = _find(rules, batch)
        suspects = batch.gather(list(found))
        allowed, changed = allowed_spans(suspects, settings), []
        for index, (at, text) in enumerate(zip(found, suspects.to_list(), strict=True)):
            text, kinds = mask_spans(text, found[at], allowed.get(index, ()))
            if kinds:
                current[rows[at]] = text
                masked[rows[at]].extend(kinds)
                changed.append(rows[at])
        rows = changed
        if not rows:
            break
        batch = pl.Series([current[row] for row in rows], dtype=pl.String)
    for row in rows:
        current[row], masked[row] = WITHHELD, ["withheld"]
    if current:
        texts = texts.clone().scatter(list(current), list(current.values()))
    return Redacted(texts, masked)


def _find(rules: Iterable[Rule | RuleSet], texts: pl.Series) -> dict[int, list[Span]]:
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
