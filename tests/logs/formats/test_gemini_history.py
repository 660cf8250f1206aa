import pytest

from netlift import read_logs
from tests.logs.formats.builders import GEMINI_HEADER, gemini_call
from tests.logs.samples import at, parse


def said(second, text, kind="user", number=0):
    key = f"m{second}-{number}"
    return {"id": key, "timestamp": at(second), "type": kind, "content": [{"text": text}]}


def reply(second, text):
    return said(second, "", "gemini") | {"content": text, "model": "g", "tokens": {"input": 9}}


def copies(*texts):
    kinds = ["user", "gemini"] * len(texts)
    return [said(60, text, kinds[number], number) for number, text in enumerate(texts)]


CHAT = [said(0, "sort it"), reply(10, "Sorted."), said(20, "yes"), reply(30, "Saved.")]
KEPT = copies("<state_snapshot>x</state_snapshot>", "Got it.", "yes", "Saved.")
REWRITES = {
    "listed": [{"$set": {"messages": KEPT}}],
    "appended, then listed": [*KEPT, {"$set": {"messages": KEPT}}],
    "appended, then patched": [*KEPT, {"$patch": {"removeIds": ["m0-0"]}}],
    "ending in a prompt": [*KEPT[:3], {"$patch": {"removeIds": ["m0-0"]}}],
    "in words that a hook changed": [{"$set": {"messages": copies("yes, and lint", "Saved.")}}],
}


@pytest.mark.parametrize("rewrite", REWRITES.values(), ids=REWRITES)
def test_history_written_again_counts_once_and_the_same_words_typed_again_count(save, rewrite):
    path = save([GEMINI_HEADER, *CHAT, *rewrite, said(60, "yes", number=9), reply(70, "Saved.")])
    assert read_logs(path)["text"].to_list() == ["sort it", "Sorted.", *["yes", "Saved."] * 2]
    assert not parse(path).unknown


def test_a_prompt_that_got_no_answer_before_a_rewrite_stays(save):
    path = save([GEMINI_HEADER, *CHAT, said(40, "yes"), *REWRITES["appended, then patched"]])
    assert read_logs(path).filter(role="user")["text"].to_list() == ["sort it", "yes", "yes"]


def test_a_rewrite_does_not_replace_what_was_first_recorded(save):
    masked = [said(0, "Continue."), gemini_call("<tool_output_masked>")]
    first = [said(0, "sort it"), gemini_call("Output: no\nExit Code: 2")]
    for message in (masked[1], first[1]):
        message["toolCalls"][0]["id"] = "a"
    events = read_logs(save([GEMINI_HEADER, *first, {"$set": {"messages": masked}}]))
    assert events.select("text", "exit_code").rows() == [("sort it", None), (None, 2)]


def test_parallel_calls_that_hold_all_results_keep_their_own(save):
    outputs = {"a": "Output: fine", "b": "Output: bad\nExit Code: 1"}
    results = [
        {"functionResponse": {"id": k, "response": {"output": v}}} for k, v in outputs.items()
    ]
    message = gemini_call("")
    message["toolCalls"] = [message["toolCalls"][0] | {"id": k, "result": results} for k in outputs]
    assert parse(save([GEMINI_HEADER, message])).column("exit_code") == [0, 1]


def test_unknown_records_are_counted(save):
    log = parse(save([GEMINI_HEADER, {"$splice": []}, said(0, "x", "critic"), {"$rewindTo": "m"}]))
    assert log.unknown == {"splice": 1, "critic": 1}
