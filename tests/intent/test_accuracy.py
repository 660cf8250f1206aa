"""Guards the figures of the model card. Floors stand a little under what was measured."""

import tomllib
from pathlib import Path

import pytest

from netlift.finetune.evaluation import evaluate
from netlift.finetune.examples import read_examples
from netlift.intent.classifier import Classifier
from netlift.settings.intent import IntentSettings

PLAIN = tomllib.loads(Path(__file__).with_name("plain_turns.toml").read_text("utf-8"))


@pytest.fixture
def classifier():
    return Classifier(IntentSettings())


@pytest.mark.parametrize("intent", PLAIN)
def test_plainly_worded_reactions_are_right_and_certain(classifier, intent):
    frame = classifier.classify_turns(PLAIN[intent], ["Done."] * len(PLAIN[intent]))
    assert ((frame["intent"] != intent) | frame["is_uncertain"]).sum() <= 1


def test_tone_and_reminders_are_noticed(classifier):
    frame = classifier.classify_turns(
        [
            "Brilliant job, I love how it turned out!",
            "Why on earth did you delete my notes?!",
            "For the third time, no emojis in the subject line.",
            "add a column for the due date",
        ]
    )
    assert frame["tone"].to_list() == ["praise", "complaint", "complaint", "neutral"]
    assert frame["reminder"].to_list() == [False, False, True, False]


def test_openers_get_their_task_type(classifier):
    openers = {
        "The login test fails on CI with a null pointer, find out why": "coding",
        "Draft a polite email asking our supplier for last month's invoice": "work",
        "what's a good film for a rainy evening?": "chat",
    }
    assert classifier.classify_openers(openers) == list(openers.values())


def test_requests_get_their_task_kind(classifier):
    requests = {
        "let people export their invoices as a PDF from the billing page": "feature",
        "the upload crashes with a KeyError when the file is empty, fix it": "fix",
        "refactor the parser into smaller functions": "refactor",
        "write unit tests for the date helpers": "test",
        "review this pull request": "review",
        "explain how the scheduler picks the next job": "explain",
        "make a plan for moving to the new queue": "plan",
        "update the README with the new options": "docs",
        "commit this and push it": "ops",
        "draft an email to our landlord about the lease": "work",
        "what's a good film for a rainy evening?": "chat",
    }
    found = classifier.classify_kinds(requests)
    assert sum(kind != wanted for kind, wanted in zip(found, requests.values(), strict=True)) <= 1


def test_real_turns_of_unseen_authors(classifier, shared):
    rows = read_examples([shared / "labels" / "turns.jsonl"])
    reports = evaluate(classifier, [row for row in rows if row.split == "test"])
    figures = {name: figure.value for name, figure in reports["intent"].figures.items()}
    assert figures["accuracy"] >= 0.76
    assert figures["macro_f1"] >= 0.73
    assert figures["pushback_accuracy"] >= 0.85
    assert figures["calibration_error"] <= 0.05


def test_real_requests_of_unseen_authors(classifier, shared):
    rows = read_examples([shared / "labels" / "more-openers.jsonl"])
    reports = evaluate(classifier, [row for row in rows if row.split == "test"])
    assert reports["task_kind"].figures["accuracy"].value >= 0.6
