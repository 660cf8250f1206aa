import pytest

import netlift
from netlift.logs.formats.common.speakers import persons_words
from tests.logs.formats.builders import GEMINI_HEADER, GEMINI_PROMPT, opencode
from tests.logs.samples import Codex, parse, prompt

HEARTBEAT = "<heartbeat>\nIs it still failing?\n</heartbeat>"


@pytest.mark.parametrize(
    "text",
    [
        '{"task_id":"b12","description":"Run the tests","task_type":"local_bash"}',
        '<agent-message from="helper">It broke.</agent-message>',
        "A peer session sent a message while you were working:\nUndo that.",
        '<channel source="ci" run="7">The build failed.</channel>',
        'Background agent "Lint" was stopped by the user.',
        "Unknown skill: deplyo",
        "Automation: Nightly\nAutomation ID: nightly\n\nFix what is broken.",
        "<realtime_delegation><source>transcript_tail_flush</source></realtime_delegation>",
        "<in-app-browser-context>A page.</in-app-browser-context>",
        "I ran the following shell command:\n```sh\nmake\n```\nIt failed.",
        "System: Potential loop detected. Step back.",
        "[SYSTEM DIRECTIVE: OH-MY-OPENCODE - TODO CONTINUATION]\nGo on.",
        "Work remains.\n<!-- OMO_INTERNAL_INITIATOR -->",
        "The task appears incomplete (iteration 2, 40%).",
        f"<system_instruction>Be brief.</system_instruction>\n{HEARTBEAT}",
    ],
)
def test_a_machines_text_has_no_words_of_a_person(text):
    assert persons_words(text) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<system_instruction>\nBe brief.\n</system_instruction>\n\nsort it", "sort it"),
        ('<file name="/a">\n1\n</file>\n<file name="/b"></file>\nsort it', "sort it"),
        ("# In app browser:\n- a page\n\n## My request:\nsort it", "sort it"),
        ("# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\n", ""),
        ("<realtime_delegation>\n<input>a &amp; b</input>\n</realtime_delegation>", "a & b"),
        ('<send_user_message_question_reply>[{"question":"Wrong?","answer":"a\\nb"}]', "a\nb"),
        ("User steering update:\n<user_input>\nsort it\n</user_input>\nReplan.", "sort it"),
        ("[search-mode]\nSearch hard.\n\n---\n\nsort it", "sort it"),
        ("<ultrawork-mode>Work hard.</ultrawork-mode>\n\n---\n\nsort it", "sort it"),
        ("<auto-slash-command>\n# /tidy Command\n<user-request>src</user-request>", "/tidy src"),
        ("<auto-slash-command>\n# /tidy Command\n**User Arguments**: src\nBody.", "/tidy src"),
        ('<skill name="lint" location="/s">\nBody.\n</skill>', "/skill:lint"),
        ("sort it\n<hook_context>Be brief.</hook_context>", "sort it"),
    ],
)
def test_wrappers_come_off_once_and_for_all(text, words):
    assert persons_words(text) == words
    assert persons_words(words) == words


@pytest.mark.parametrize(
    "text",
    [
        f"why do I get {HEARTBEAT}",
        "<ticket>12</ticket> is wrong",
        "<system_instruction> shows up in the page",
        "what is <!-- OMO_INTERNAL_INITIATOR -->",
        "Automation: it should run nightly",
        '{"task_id":"b12"} is all that it prints',
        "It crashes.\n## My request:\nfix it",
        "  sort it\n",
    ],
)
def test_a_person_who_quotes_a_marker_is_left_alone(text):
    assert persons_words(text) == text


def test_codexs_plan_handoff_is_a_system_event_with_its_text(save):
    text = "A previous agent produced the plan below to do it.\n\n1. Fix the parser."
    assert parse(save(Codex().user(text).rows)).rows("role", "text") == [("system", text)]


def test_geminis_custom_command_is_a_turn_and_a_built_in_one_is_not(save):
    custom = GEMINI_PROMPT | {"displayContent": [{"text": "/tidy src"}]}
    built_in = GEMINI_PROMPT | {"id": "m2", "content": "/stats"}
    log = parse(save([GEMINI_HEADER, custom, built_in]))
    assert log.rows("role", "text") == [("user", "/tidy src"), ("system", "/stats")]


def test_opencodes_command_for_a_subagent_is_a_turn_without_its_body(save):
    export = opencode({"status": "pending"})
    export["messages"][0]["parts"] = [{"type": "subtask", "command": "review", "prompt": "Body."}]
    assert parse(save([export])).rows("role", "text")[0] == ("user", "/review")


def test_a_native_log_is_taken_at_its_word_unless_it_names_a_harness(save):
    log = save([prompt(HEARTBEAT, 1), prompt(HEARTBEAT, 2, harness="codex")])
    assert netlift.read_logs(log)["role"].to_list() == ["user", "system"]


def test_markers_change_no_derived_id(save, monkeypatch):
    log = save(Codex().user(HEARTBEAT).assistant("No.").rows[1:])
    marked = parse(log)
    monkeypatch.setattr("netlift.logs.parsing.attribute", lambda role, text, **_: (role, text))
    unmarked = parse(log)
    assert (marked.column("role")[0], unmarked.column("role")[0]) == ("system", "user")
    assert marked.rows("session_id", "event_id") == unmarked.rows("session_id", "event_id")
