import polars as pl
import pytest

from netlift.intent.reply_facts import reply_facts
from netlift.intent.rules import apply_rules
from netlift.intent.text import Truncation, prepare


@pytest.mark.parametrize(
    ("text", "prepared"),
    [
        ("one \r\n\n  two\tthree", "one ¶ two three"),
        ("see https://example.com/a?b=1 first", "see URL first"),
        (r"open src/app/main.py and C:\work\app\x.cs", "open /main.py and /x.cs"),
        ("revert 3fa9c01d, and/or the facade", "revert ID, and/or the facade"),
        ("no!!!!!!!! 1000 rows", "no!!! 1000 rows"),
    ],
)
def test_noise_is_cut_down(text, prepared):
    assert prepare(text) == prepared


def test_both_ends_of_a_long_turn_are_read():
    assert Truncation(first=2, last=1).apply(range(10, 20)) == (0, 10, 11, 19, 2)


def ruled(text, reply=None):
    guess = {"intent": "request", "tone": "neutral", "reminder": False, "confidence": 0.4}
    turns = pl.DataFrame([{"text": prepare(text), **guess}]).hstack(reply_facts([reply]))
    return apply_rules(turns).row(0, named=True)


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("That worked, thanks!", "confirm"),
        ("Please continue.", "proceed"),
        ("it’s still not working", "failure"),
        ("No, undo that please", "correction"),
    ],
)
def test_an_explicit_phrase_outranks_the_network(text, intent):
    assert (ruled(text)["intent"], ruled(text)["confidence"]) == (intent, 0.99)


@pytest.mark.parametrize("text", ["it works?", "thanks, but no", "stop the server", "yes and no"])
def test_a_phrase_within_more_is_left_to_the_network(text):
    assert (ruled(text)["intent"], ruled(text)["confidence"]) == ("request", 0.4)


DONE = "I added the footer, and the tests pass. Let me know if you need more."
LEFT_TO_THE_NETWORK = "request"


@pytest.mark.parametrize(
    ("reply", "text", "intent"),
    [
        (DONE, "No.", "failure"),
        (None, "nope", "failure"),
        (DONE, "不对。", "failure"),
        ("I changed the port. Does it work now?", "no", "failure"),
        ("The footer is in. Shall I add tests too?\n", "no", "other"),
        (DONE, "no thanks", LEFT_TO_THE_NETWORK),
        ("Now let me delete the old tables.", "no!", "correction"),
        (DONE, "please try again", "failure"),
        ("The footer is in. Anything else?", "no, try again", "failure"),
        ("API Error: 529 Overloaded", "try again", LEFT_TO_THE_NETWORK),
        ("", "retry", LEFT_TO_THE_NETWORK),
        (DONE, "Perfect!", "confirm"),
        ("The footer is in. Anything else?", "perfect", "confirm"),
        (DONE, "looks good", "confirm"),
        ("Does this plan look right?", "looks good", LEFT_TO_THE_NETWORK),
    ],
)
def test_a_bare_verdict_depends_on_what_it_follows(reply, text, intent):
    assert ruled(text, reply)["intent"] == intent


def test_an_opening_cheer_is_praise():
    assert ruled("Nice, now push it")["tone"] == "praise"
    assert ruled("nice to have: a footer")["tone"] == "neutral"


def test_pointing_back_is_a_reminder():
    assert ruled("I've already told you: tabs")["reminder"]
    assert not ruled("the client told you wrong")["reminder"]
