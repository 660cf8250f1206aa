"""Properties of redaction, on seeded jumbles of secrets, code and punctuation."""

import json
import random
import re

import polars as pl
import pytest

from benchmarks.generated_passwords import generated_passwords
from benchmarks.planted_secrets import HARMLESS, Values, planted
from benchmarks.secret_cases import load
from netlift import redact
from netlift.core.event_columns import PARSED_SCHEMA
from netlift.privacy import matching, personal, redactor
from netlift.privacy.audit import count_surviving_secrets
from netlift.privacy.desensitize import desensitize, redact_stored
from netlift.privacy.matching import Texts
from netlift.privacy.rule_sets import RuleSet, ScannedSets
from netlift.privacy.scanning import Scanner
from netlift.settings.privacy import PrivacySettings

JOINS = [*" \n\"'\\:=,@/<[", "", "\\n", "\x1b[0m", "密", "[EMAIL]", "://a:", "password", " is "]
SHORT = {"max_output_chars": 200, "max_input_chars": 200, "max_text_chars": 200}


def jumbles(count, seed):
    chance = random.Random(seed)
    pieces = [*HARMLESS, *(part for case in planted(600, seed) for part in case[1:])]
    for name in ("common", "rarer"):
        pieces += [case.text for cases in load(name, seed) for case in cases]
    pieces += [case.text for case in generated_passwords(100, seed)]

    def piece():
        text = chance.choice(pieces)
        cut = chance.randrange(len(text))
        return chance.choice([text, text, text[:cut], text[cut:]]) + chance.choice(JOINS)

    return ["".join(piece() for _ in range(chance.choice([2, 4, 16]))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(2))
def test_redacting_twice_changes_nothing(seed):
    once = redact(jumbles(2000, seed))
    assert redact(once) == once
    assert redactor.WITHHELD not in once


def test_few_texts_are_redacted_like_many(monkeypatch):
    texts = [*jumbles(500, 3), None]
    as_few = redact(texts)
    monkeypatch.setattr(matching, "_FEW_TEXTS", 0)
    assert redact(texts) == as_few
    assert redactor.WITHHELD not in as_few


def test_a_result_does_not_depend_on_its_neighbours():
    texts = jumbles(300, 5)
    assert redact(texts) == redact(texts[:7]) + redact(texts[7:][::-1])[::-1]


@pytest.mark.parametrize("allow", [(), (r"\S+@example\.com", "^gh", "AKIA[A-M]")])
def test_stored_events_are_stable_valid_and_pass_the_audit(allow):
    settings, texts = PrivacySettings(allow=allow, **SHORT), jumbles(700, len(allow))
    rows = [
        {"event_id": text[:60], "session_id": text[-60:], "stdout": text}
        | dict.fromkeys(("tool_input", "attributes"), json.dumps({"a": text, text[:20]: [1]}))
        for text in texts
    ]
    safe, _ = desensitize(pl.DataFrame(rows, PARSED_SCHEMA), b"key", settings)
    assert count_surviving_secrets(pl.Series(texts), settings) > 50
    for column in safe.select(pl.col(pl.String)):
        assert count_surviving_secrets(column, settings) == 0, column.name
    assert all(json.loads(text) for text in pl.concat([safe["tool_input"], safe["attributes"]]))
    again, counts = redact_stored(safe, b"key", settings)
    assert again.equals(safe)
    assert counts == {}


@pytest.mark.parametrize("few_texts", [0, 1_000_000])
def test_prefilters_hide_no_match(few_texts, monkeypatch):
    monkeypatch.setattr(matching, "_FEW_TEXTS", few_texts)

    def rules_of(detector):
        if not isinstance(detector, RuleSet | ScannedSets):
            return [detector]
        return [rule for each in detector.rules for rule in rules_of(each)]

    lines = Texts(pl.Series([line for text in jumbles(1500, 7) for line in text.split("\n")]))
    for detector in (*redactor._LINE_RULES, *redactor._BLOCK_RULES):
        unfiltered = {found for rule in rules_of(detector) for found in rule.find(lines)}
        assert set(detector.find(lines)) == unfiltered


def test_the_scanner_reads_each_prefilter_as_polars_does():
    def scanned_parts(detector):
        for each in getattr(detector, "rules", ()):
            yield from each.parts() if isinstance(detector, ScannedSets) else ()
            yield from scanned_parts(each)

    lines = pl.Series([line for text in jumbles(3000, 9) for line in text.split("\n")])
    detectors = (*redactor._LINE_RULES, *redactor._BLOCK_RULES)
    parts = [part for detector in detectors for part in scanned_parts(detector)]
    assert len(parts) > 20
    for part in parts:
        # Rust's classes may nest, and its \s and (?i:) reach beyond ASCII.
        assert not re.search(r"&&|(?<!\\)\[\[|(?<!\[\^)\\s", part.scanned), part.scanned
        # Such a prefilter is only ever scanned in lower case.
        cased = lines.str.to_lowercase() if "(?i:" in part.scanned else lines
        expected = set(cased.str.contains(part.prefilter).arg_true())
        assert expected, part.scanned
        assert expected <= set(Scanner([part.scanned]).matching(cased)[0]), part.scanned


def test_the_second_prefilters_for_numbers_hide_no_match():
    chance = random.Random(0)
    leads = [
        "",
        "cc ",
        "fax no. +(",
        "ssn ",
        "SIN AB ",
        "+",
        "(",
        "GB",
        "AB ",
        "DE89 ",
        "2001:",
        "8.8.",
    ]
    joins = ["", "", " ", " ", "-", "-", ".", ") ", ":", "A"]

    def group():
        return "".join(chance.choices("0123456789", k=chance.randint(1, 6))) + chance.choice(joins)

    lines = Texts([chance.choice(leads) + "".join(group() for _ in "abcd") for _ in range(50_000)])
    for rules in personal.NUMBERS.rules:
        unfiltered = {found for rule in rules.rules for found in rule.find(lines)}
        assert unfiltered
        assert set(rules.find(lines)) == unfiltered


def test_the_audit_works_when_the_rules_do_not(monkeypatch):
    monkeypatch.setattr(redactor, "_LINE_RULES", ())
    texts = ["AKIA" + "B7" * 8, Values(0).jwt(), "mail nina@example.com", "plain", None]
    assert count_surviving_secrets(pl.Series(redact(texts)), PrivacySettings()) == 3
