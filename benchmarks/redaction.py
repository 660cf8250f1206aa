"""Redaction's recall on planted values, and its speed beside Presidio's pattern recognizers.

python -m benchmarks.redaction [LOGS ...]

Needs the `bench` extra, for Presidio and Faker.
"""

import argparse
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.generated_passwords import generated_passwords
from benchmarks.planted_secrets import HARMLESS, HIDING, Planted, planted
from benchmarks.secret_cases import SETS, Case, load
from netlift import read_logs, redact
from netlift.core.event_columns import PARSED_SCHEMA
from netlift.privacy.desensitize import desensitize
from netlift.settings.privacy import PrivacySettings

LOGS = [Path("../shared/logs/claude-code"), Path("../shared/logs/codex")]
TEXT_COLUMNS = ("text", "tool_input", "stdout", "stderr")
TURNS = 10
SECRET_MASK = re.compile(r"\[(?:API_KEY|JWT|PRIVATE_KEY|SECRET|PASSWORD|COOKIE|WITHHELD)\]")
LOCALES = ("en_US", "en_GB", "de_DE", "fr_FR", "es_ES", "it_IT", "pt_BR", "en_IN", "zh_CN", "ko_KR")
# Faker's generator for each kind, and the words that a person might put before its value.
FAKED = {
    "email": "write to",
    "phone_number": "phone:",
    "credit_card_number": "card",
    "iban": "pay to",
    "ssn": "national id",
    "ipv4_public": "from",
    "ipv6": "from",
    "password": "the password is",
}


def faked(labelled: bool) -> Iterator[Planted]:
    """Values in shapes that we did not choose."""
    from faker import Faker

    for locale in LOCALES:
        faker = Faker(locale)
        faker.seed_instance(0)
        for kind, label in FAKED.items():
            for _ in range(50):
                value = getattr(faker, kind)()
                if labelled or kind != "password":
                    yield Planted(kind, f"{label if labelled else 'see'} {value} and so on", value)


def print_recall(title: str, cases: list[Planted]) -> None:
    redacted = redact([case.text for case in cases])
    totals = Counter(case.kind for case in cases)
    missed = Counter(c.kind for c, text in zip(cases, redacted, strict=True) if c.survives(text))
    print(f"\n{title}: {1 - missed.total() / len(cases):.2%} of {len(cases):,} masked")
    for kind, total in totals.items():
        print(f"  {kind:20}{1 - missed[kind] / total:8.1%}")


def count_masked(cases: list[Case]) -> int:
    redacted = redact([case.text for case in cases])
    return sum(not case.leaks_in(text) for case, text in zip(cases, redacted, strict=True))


def print_secrets() -> None:
    for in_json in (False, True):
        masked = count_masked(list(generated_passwords(10_000, seed=1, in_json=in_json)))
        print(f"Generated passwords{', in JSON' if in_json else ''}: {masked:,} of 10,000 masked")
    for name in sorted(path.stem for path in SETS.glob("*.toml")):
        secrets, harmless = load(name)
        texts = [case.text for case in harmless]
        changed = [new for old, new in zip(texts, redact(texts), strict=True) if old != new]
        as_secrets = sum(SECRET_MASK.search(text) is not None for text in changed)
        print(
            f"Set {name}: {count_masked(secrets)} of {len(secrets)} secrets masked, "
            f"{len(changed)} of {len(texts)} look-alikes changed, {as_secrets} of them as secrets"
        )


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def presidio() -> Callable[[list[str]], None]:
    """Its default English recognizers, without the language model."""
    import tldextract
    from presidio_analyzer import RecognizerRegistry
    from presidio_analyzer.predefined_recognizers import SpacyRecognizer

    # Its e-mail check would otherwise download the list of public suffixes.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    registry = RecognizerRegistry()
    registry.load_predefined_recognizers(languages=["en"])
    recognizers = [each for each in registry.recognizers if not isinstance(each, SpacyRecognizer)]

    def analyze(some: list[str]) -> None:
        for text in some:
            for recognizer in recognizers:
                recognizer.analyze(text, recognizer.supported_entities, None)

    return analyze


def print_speed(logs: list[Path]) -> None:
    events = read_logs(*logs)
    texts = pl.concat([events[name] for name in TEXT_COLUMNS]).drop_nulls().to_list()
    parsed = pl.concat([pl.DataFrame(schema=PARSED_SCHEMA), events], how="diagonal_relaxed")
    analyze = presidio()
    analyze(texts[:20])
    # Taking turns gives all three the same share of whatever else the machine is doing.
    seconds = dict.fromkeys(("Presidio", "redact", "desensitize"), 0.0)
    for turn in range(TURNS):
        seconds["Presidio"] += cpu_seconds(partial(analyze, texts[turn::TURNS]))
        seconds["redact"] += cpu_seconds(partial(redact, texts)) / TURNS
        seconds["desensitize"] += (
            cpu_seconds(partial(desensitize, parsed, b"key", PrivacySettings())) / TURNS
        )
    theirs = seconds["Presidio"]
    size = sum(len(text.encode()) for text in texts) / 1e6
    print(f"\n{len(texts):,} texts, {size:.1f} MB")
    for name, spent in seconds.items():
        print(f"  {name:12}{size / spent:7.2f} MB per CPU second{theirs / spent:7.0f} x Presidio")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", type=Path, default=LOGS)
    logs = parser.parse_args().logs
    print_recall("Planted values", list(planted(12_000, seed=1)))
    print_recall("Faker's values, after a label", list(faked(labelled=True)))
    print_recall("Faker's values, alone", list(faked(labelled=False)))
    harmless = [hide(text) for text in HARMLESS for hide in HIDING.values()]
    changed = sum(old != new for old, new in zip(harmless, redact(harmless), strict=True))
    print(f"\nHarmless code and prose: {changed} of {len(harmless)} texts changed")
    print_secrets()
    print_speed(logs)


if __name__ == "__main__":
    main()
