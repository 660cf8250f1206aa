"""Harmless values that look like secrets are kept, and the secrets nearest to them are not."""

import json
import random
import tomllib
from pathlib import Path

import polars as pl

from benchmarks.secret_cases import fill
from netlift import redact
from netlift.privacy.audit import count_surviving_secrets
from netlift.privacy.redactor import WITHHELD, redact_texts
from netlift.settings.privacy import PrivacySettings

CASES = tomllib.loads(Path(__file__).with_name("close_calls.toml").read_text(encoding="utf-8"))
DATA = fill("MIID‹alnum:60›", random.Random(0)).text
CERTIFICATE = f"-----BEGIN CERTIFICATE-----\n{DATA}\n-----END CERTIFICATE-----"


def drawn(kind):
    rng = random.Random(0)
    return [fill(template, rng) for template in CASES[kind]]


def test_secrets_are_masked():
    cases = drawn("secrets")
    redacted = redact([case.text for case in cases])
    assert WITHHELD not in redacted
    assert [text for case, text in zip(cases, redacted, strict=True) if case.leaks_in(text)] == []


def test_look_alikes_are_kept_and_pass_the_gates():
    texts = [case.text for case in drawn("harmless")]
    assert redact(texts) == texts
    assert count_surviving_secrets(pl.Series(texts), PrivacySettings()) == 0


def test_only_a_whole_certificate_is_kept():
    whole = [CERTIFICATE, json.dumps({"pem": CERTIFICATE})]
    cut = f"-----BEGIN CERTIFICATE-----\n{DATA}"
    assert redact([*whole, DATA, cut]) == [
        *whole,
        "[PRIVATE_KEY]",
        "-----BEGIN CERTIFICATE-----\n[PRIVATE_KEY]",
    ]


def test_a_users_pattern_masks_a_look_alike():
    settings = PrivacySettings(patterns={"secret": rf"arn:aws:\S+|{DATA[20:40]}"})
    texts = pl.Series(["see arn:aws:s3:::shop-data", CERTIFICATE])
    arn, certificate = redact_texts(texts, settings).texts
    assert arn == "see [SECRET]"
    assert DATA[20:40] not in certificate
