"""Runs the rules over many texts at once.

The rules see each distinct line once. A line that changed is tried again until it is stable, so
redacting twice changes nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter

import polars as pl

from netlift.privacy import (
    calls,
    commands,
    context,
    credentials,
    declarations,
    fields,
    generated,
    keys,
    look_alikes,
    personal,
    phrases,
    prose,
    unlabelled,
    vicinity,
)
from netlift.privacy.matching import Texts
from netlift.privacy.rule import Detector, Rule, Span, without_brackets
from netlift.privacy.rule_sets import JointSets, RuleSet, ScannedSets
from netlift.settings.privacy import PrivacySettings

WITHHELD = "[WITHHELD]"

# Each rule behind this prefilter needs one of these words.
_WORDS_OF_RULES = (
    rf"(?i-u:{vicinity.STEMS}|aws|sess(?:ion)?id|pin[ :'=]|code=|{calls.WORDS}"
    r"|(?:ion|time|fa|in|ity|ator|sms|ess|door|pad|alarm) code)"
    r"|(?i-u:senha|mdp|kennwort|wachtwoord|salasana|heslo|sandi|c(?:l|hi?)ave|leutel|eton |u5bc6)"
    r"|SecureString|_PAT"
)
# Or any letter of another alphabet, since listing those words would slow the search.
_OTHER_LETTER = r"[À-\u1fff\u3040-\ud7ff]"
# The same in bytes. Going on to the line's end makes one match of all its letters.
_LINE_WITH_OTHER_LETTER = r"(?:[\xc3-\xe1\xe4-\xed]|\xe3[\x81-\xbf]).*(?m:$)"
# Where two start at the same place, the earlier one names the mask.
_LINE_RULES: tuple[Detector, ...] = (
    ScannedSets(
        keys.PROVIDER_KEYS,
        JointSets(
            keys.TOKENS,
            credentials.COMMANDS,
            credentials.BARE_PASSWORDS,
            generated.IN_COMMANDS,
            commands.ARGUMENTS,
            unlabelled.RULES,
            unlabelled.LOGINS,
            personal.EMAILS,
            personal.LOGINS,
            personal.HOME_PATHS,
        ),
        RuleSet(
            f"{_WORDS_OF_RULES}|{_OTHER_LETTER}",
            ScannedSets(
                keys.AWS_SECRETS,
                credentials.ASSIGNMENTS,
                credentials.FLAGS,
                prose.STATED,
                prose.NEARBY,
                commands.TYPED,
                declarations.RULES,
                generated.ASSIGNED,
                context.LETTERS,
                # These are rare, so one pass rules them all out.
                JointSets(
                    credentials.ESCAPED_ASSIGNMENTS,
                    phrases.ASSIGNED,
                    declarations.NAMED_AFTER,
                    prose.ABROAD,
                    prose.ONE_TIME_CODES,
                    calls.ARGUMENTS,
                    commands.WRITTEN,
                ),
                in_lower_case=True,
            ),
            context.KEYS,
            context.PASSWORDS,
            scanned=f"{_WORDS_OF_RULES}|{_LINE_WITH_OTHER_LETTER}",
        ),
    ),
    # These go by kinds of characters, not by words, and together cost hardly more than one.
    JointSets(keys.KEY_LINES, context.UNEXPLAINED, personal.NUMBERS),
)
# These see whole texts, since a value or its label may be on another line.
_BLOCK_RULES = (ScannedSets(keys.PRIVATE_KEYS, fields.RULES, phrases.RULES, commands.STORED),)
_MAX_ROUNDS = 8
_ONLY_KEY_DATA = r"^[\s\d+→]*\[(?:PRIVATE_KEY|SECRET)\]\s*$"
_KINDS = (
    "api_key|card|cookie|email|iban|ip_address|jwt|name|national_id|password|phone|private_key"
    "|secret|user|withheld"
)


@dataclass
class Redacted:
    texts: pl.Series
    # The kinds of the values that were masked, for each row that changed.
    masked: dict[int, list[str]]

    def counts(self) -> Counter[str]:
        return Counter(kind for kinds in self.masked.values() for kind in kinds)


def redact_texts(texts: pl.Series, settings: PrivacySettings) -> Redacted:
    """The texts with masks in place. Nulls stay; one on which a detector fails is withheld."""
    detectors: list[Detector] = [
        Rule(name.lower(), pattern, is_ascii=False) for name, pattern in settings.patterns.items()
    ]
    detectors += _LINE_RULES
    if settings.mask_names:
        from netlift.privacy.names import load_name_finder

        detectors.append(load_name_finder(settings.names_model))
    return _redact_or_withhold(without_brackets(texts), detectors, settings)


def _redact_or_withhold(
    texts: pl.Series, detectors: Sequence[Detector], settings: PrivacySettings
) -> Redacted:
    try:
        return _mask_texts(texts, detectors, settings)
    except (Exception, pl.exceptions.PanicException):
        # The error is dropped because it may quote the text. Halving finds the texts at fault,
        # so that their neighbours are kept.
        if len(texts) <= 1:
            withheld = pl.Series(texts.name, [text and WITHHELD for text in texts], pl.String)
            return Redacted(withheld, {0: ["withheld"]} if any(withheld) else {})
    middle = len(texts) // 2
    first = _redact_or_withhold(texts[:middle], detectors, settings)
    second = _redact_or_withhold(texts[middle:], detectors, settings)
    shifted = {row + middle: kinds for row, kinds in second.masked.items()}
    return Redacted(pl.concat([first.texts, second.texts]), first.masked | shifted)


def allowed_spans(texts: pl.Series, settings: PrivacySettings) -> dict[int, list[Span]]:
    return find_spans(
        [Rule("allowed", pattern, is_ascii=False) for pattern in settings.allow], texts
    )


def _mask_texts(
    texts: pl.Series, detectors: Sequence[Detector], settings: PrivacySettings
) -> Redacted:
    result = Redacted(texts, {})
    if not settings.patterns and not settings.allow:
        _mask_plain_homes(result, settings)
    _mask_until_stable(result, _BLOCK_RULES, settings)
    rows = _mask_lines(result, None, detectors, settings)
    for _ in range(_MAX_ROUNDS):
        rows = rows and _mask_once(result, rows, _BLOCK_RULES, settings)
        if not rows:
            return result
        _mask_lines(result, rows, detectors, settings)
    _withhold(result, rows)
    return result


def _mask_lines(
    result: Redacted,
    rows: list[int] | None,
    detectors: Sequence[Detector],
    settings: PrivacySettings,
) -> list[int]:
    """Masks the lines of these rows, or else of all, in place. Returns the rows that changed."""
    texts = result.texts.to_frame("line").with_row_index("row")
    texts = texts if rows is None else texts[rows]
    lines = texts.with_columns(pl.col("line").str.split("\n")).explode("line")
    # In their order, the lines are read from memory in one sweep by each pass.
    suspects = lines["line"].drop_nulls().unique(maintain_order=True)
    done = Redacted(suspects, {})
    _mask_until_stable(done, detectors, settings)
    if not done.masked:
        return []
    changed = list(done.masked)
    changes = pl.DataFrame({"line": suspects[changed], "new": done.texts[changed], "id": changed})
    # Comparing lengths first saves hashing every line again.
    is_as_long = pl.col("line").str.len_bytes().is_in(changes["line"].str.len_bytes().implode())
    hits = lines.filter(is_as_long).join(changes, on="line", maintain_order="left")
    # With a user's patterns, a key's mask may stand for one of their values too.
    if not settings.patterns and changes["new"].str.contains(_ONLY_KEY_DATA).any():
        hits = _outside_public_blocks(hits, result.texts)
    for row, index in hits.select("row", "id").iter_rows():
        result.masked.setdefault(row, []).extend(done.masked[index])
    rebuilt = (
        lines.filter(pl.col("row").is_in(hits["row"].implode()))
        .join(hits.unique(["row", "line"]), on=["row", "line"], how="left", maintain_order="left")
        .group_by("row", maintain_order=True)
        .agg(pl.coalesce("new", "line"))
    )
    result.texts = result.texts.clone().scatter(rebuilt["row"], rebuilt["new"].list.join("\n"))
    return rebuilt["row"].to_list()


def _outside_public_blocks(hits: pl.DataFrame, texts: pl.Series) -> pl.DataFrame:
    """The changed lines, less those of a certificate, which on their own look like a key's."""
    is_key_data = pl.col("new").str.contains(_ONLY_KEY_DATA)
    # A mask may break a block's first or last line, and then it is no certificate.
    masked = dict(hits.filter(~is_key_data).select("line", "new").iter_rows())
    public = [
        (row, line)
        for row in hits.filter(is_key_data)["row"].unique()
        for text in ["\n".join(masked.get(each, each) for each in texts[row].split("\n"))]
        for start, end in look_alikes.public_blocks(text)
        for line in text[start:end].split("\n")
    ]
    if not public:
        return hits
    schema = hits.select("row", "line").schema
    kept = pl.DataFrame(public, schema, orient="row").with_columns(is_public=True).unique()
    marked = hits.join(kept, on=["row", "line"], how="left", maintain_order="left")
    return marked.filter(pl.col("is_public").is_null() | ~is_key_data).drop("is_public")


def _mask_plain_homes(result: Redacted, settings: PrivacySettings) -> None:
    """Most masks are for the same few home folders, so each of those is judged only once."""
    rows = result.texts.str.contains(personal.PLAIN_HOME).arg_true()
    if rows.is_empty():
        return
    texts = result.texts.gather(rows)
    found = texts.str.extract_all(personal.PLAIN_HOME)
    homes = found.explode().unique()
    judged = Redacted(homes, {})
    if changed := _mask_once(judged, None, [personal.HOME_PATHS], settings):
        old, new = homes[changed].to_list(), judged.texts[changed].to_list()
        result.texts = result.texts.clone().scatter(rows, texts.str.replace_many(old, new))
        counts = found.list.eval(pl.element().is_in(old)).list.sum().to_list()
        result.masked = {
            row: ["user"] * n for row, n in zip(rows.to_list(), counts, strict=True) if n
        }


def _mask_until_stable(
    result: Redacted, detectors: Sequence[Detector], settings: PrivacySettings
) -> None:
    rows = None
    for _ in range(_MAX_ROUNDS):
        rows = _mask_once(result, rows, detectors, settings)
        if not rows:
            return
    _withhold(result, rows or [])


def _withhold(result: Redacted, rows: list[int]) -> None:
    result.texts = result.texts.clone().scatter(rows, WITHHELD)
    result.masked |= {row: ["withheld"] for row in rows}


def _mask_once(
    result: Redacted,
    rows: list[int] | None,
    detectors: Sequence[Detector],
    settings: PrivacySettings,
) -> list[int]:
    """Masks these rows, or else all, in place. Returns the rows that changed."""
    texts = result.texts if rows is None else result.texts.gather(rows)
    found = find_spans(detectors, texts)
    if not found:
        return []
    suspects = texts.gather(list(found))
    allowed, changed = allowed_spans(suspects, settings), {}
    masks = re.compile(rf"\[(?:{'|'.join([_KINDS, *settings.patterns]).upper()})\]")
    own_kinds = {name.lower() for name in settings.patterns}
    for index, (at, text) in enumerate(zip(found, suspects.to_list(), strict=True)):
        exempt = [mask.span() for mask in masks.finditer(text)] if "[" in text else []
        exempt += (span[:2] for span in allowed.get(index, ()))
        own = [span for span in found[at] if span.kind in own_kinds]
        built_in = [span for span in found[at] if span.kind not in own_kinds]
        spans = own + look_alikes.without_look_alikes(text, built_in)
        spans = _not_exempt(spans, exempt, len(text))
        text, kinds = _mask_spans(text, [span for span in spans if not span.is_guess] or spans)
        if kinds:
            row = at if rows is None else rows[at]
            changed[row] = text
            result.masked.setdefault(row, []).extend(kinds)
    if changed:
        result.texts = result.texts.clone().scatter(list(changed), list(changed.values()))
    return list(changed)


def find_spans(rules: Iterable[Detector], texts: pl.Series) -> dict[int, list[Span]]:
    """What the rules find, by the index of each text in which they find anything."""
    spans, searched = defaultdict(list), Texts(texts)
    for rule in rules:
        for row, span in rule.find(searched):
            spans[row].append(span)
    return spans


def _not_exempt(spans: list[Span], exempt: list[tuple[int, int]], length: int) -> list[Span]:
    if not exempt:
        return spans
    is_exempt = bytearray(length)
    for start, end in exempt:
        is_exempt[start:end] = b"\1" * (end - start)
    return [span for span in spans if is_exempt.find(0, span.start, span.end) >= 0]


def _mask_spans(text: str, spans: list[Span]) -> tuple[str, list[str]]:
    """The masked text and the kinds masked. Overlapping spans become one, named by the first."""
    parts, kinds, position = [], [], 0
    for start, end, kind, _ in sorted(spans, key=itemgetter(0)):
        if start >= position:
            parts += [text[position:start], f"[{kind.upper()}]"]
            kinds.append(kind)
        position = max(position, end)
    return "".join([*parts, text[position:]]), kinds
