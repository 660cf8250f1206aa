import json

import pytest

import netlift
from netlift.intake.sources import register
from netlift.logs.formats import chat
from netlift.logs.formats.common.speakers import persons_words
from tests.collect.intake import stored_events
from tests.logs.formats.builders import (
    ANSWER,
    ASK,
    cline_commands,
    cline_history,
    cline_sdk,
    cline_user,
    requests,
    said,
    user,
)
from tests.logs.samples import parse

BEGAN = 1_780_000_000_000
ROO = "# Current Mode\n<slug>code</slug>\n<model>atlas</model>"


def shown(second, say, text, **fields):
    text = text if isinstance(text, str) else json.dumps(text)
    return {"ts": BEGAN + 1000 * second, "type": "say", "say": say, "text": text, **fields}


def request(second, fresh, **fields):
    counts = {"tokensIn": fresh, "tokensOut": 7, "cacheReads": 900, "cacheWrites": 90}
    return shown(second, "api_req_started", counts, **fields)


@pytest.fixture
def read_folder(save, tmp_path):
    def read(**files):
        for name, content in files.items():
            save(json.dumps(content), f"task/{name}.json")
        return netlift.read_logs(tmp_path)

    return read


def as_one_text(message):
    parts = message["content"]
    return message if isinstance(parts, str) else user("\n".join(part["text"] for part in parts))


@pytest.mark.parametrize(
    "records",
    [
        [cline_history()],
        [{"messages": cline_history()}],
        requests(cline_history()),
        requests([as_one_text(message) for message in cline_history()]),
    ],
    ids=["history", "messages", "gateway", "gateway with joined parts"],
)
def test_results_are_no_turns_wherever_the_messages_are_logged(save, records):
    events = netlift.read_logs(save(records))
    assert events.filter(role="user")["text"].to_list() == [ASK, "still hangs"]
    assert events.filter(role="assistant")["text"].drop_nulls().to_list() == [ANSWER, "Looking."]
    assert events.filter("is_shell").select("tool_input", "exit_code").rows() == [("make", 2)]


def test_a_file_that_quotes_the_tags_is_not_a_persons_words(save):
    history = [
        *cline_history()[:1],
        said("<read_file><path>a.md</path></read_file>"),
        cline_user("[read_file for 'a.md'] Result:\n<feedback>\nthat is wrong\n</feedback>"),
        said("I see.\n\n[Response interrupted by user]"),
        cline_user("[TASK RESUMPTION]", "New:\n<user_message>\nb.md\n</user_message>"),
        said("Fine."),
        cline_user("[ERROR] You did not use a tool in your previous response!"),
    ]
    events = parse(save([history])).events
    assert events.filter(role="user")["text"].to_list() == [ASK, "b.md"]
    assert events["feedback"].drop_nulls().to_list() == ["interrupt"]


def test_the_files_beside_the_history_give_times_models_and_all_tokens(read_folder):
    events = read_folder(
        api_conversation_history=cline_history(),
        ui_messages=[
            shown(0, "task", ASK),
            request(1, 1, conversationHistoryIndex=-1),
            request(2, 2, conversationHistoryIndex=1),
            request(3, 3, conversationHistoryIndex=1),
            request(60, 4, conversationHistoryIndex=3, modelInfo={"modelId": "birch"}),
        ],
        task_metadata={"model_usage": [{"ts": BEGAN, "model_id": "atlas"}]},
    )
    assert events.drop_nulls("input_tokens").select("role", "model", "input_tokens").rows() == [
        ("assistant", "atlas", 991),
        ("assistant", "atlas", 993),
        ("assistant", "birch", 994),
        ("system", "atlas", 992),
    ]
    assert events.filter(role="user")["timestamp"].diff().dt.total_seconds()[1] == 59


def test_roo_codes_native_calls_and_subtasks(read_folder):
    def call(second, name, **arguments):
        part = {"type": "tool_use", "id": f"c{second}", "name": name, "input": arguments}
        return said([part], ts=BEGAN + 1000 * second)

    def answer(second, content):
        part = {"type": "tool_result", "tool_use_id": f"c{second}", "content": content}
        return cline_user(part, details=ROO)

    failed = (
        "Command executed in terminal within working directory '/a'. Command execution was not "
        "successful, inspect the cause and adjust as needed.\nExit code: 1\nOutput:\nno"
    )
    events = read_folder(
        api_conversation_history=[
            cline_user("<user_message>\nWrite the tests.\n</user_message>", details=ROO),
            *(call(2, "execute_command", command="make"), answer(2, failed)),
            call(4, "execute_command", command="rm -r out"),
            answer(4, json.dumps({"status": "denied", "feedback": "keep it"})),
            call(6, "attempt_completion", result="Done."),
            answer(6, "<user_message>\nthanks\n</user_message>"),
        ],
        ui_messages=[request(3, 1000)],
        history_item={"task": "Write the tests.", "parentTaskId": "parent"},
    )
    assert events.select("role", "text", "tool_status", "exit_code", "input_tokens").rows() == [
        ("system", "Write the tests.", None, None, None),
        ("tool", None, "error", 1, None),
        ("assistant", None, None, None, 1000),
        ("tool", None, "not_run", None, None),
        ("feedback", "keep it", None, None, None),
        ("assistant", "Done.", None, None, None),
        ("user", "thanks", None, None, None),
    ]
    assert events.drop_nulls("model").select("harness", "model").unique().rows() == [
        ("roo-code", "atlas")
    ]


def test_the_words_in_a_stored_result_are_found_by_the_text_alone():
    answer = "[ask_followup_question for 'Which?'] Result:\n<answer>\nthe first\n</answer>"
    texts = ("[read_file for 'a'] Result:\nwrong", answer, "[run_tests] Result: failed")
    assert [persons_words(text) for text in texts] == [None, "the first", texts[2]]


def test_a_home_that_took_the_history_for_plain_chat_reads_it_afresh(cli, save, monkeypatch):
    path = save([cline_history()[:4]], "task/api_conversation_history.json")
    register(cli.home, [str(path.parent)])
    with monkeypatch.context() as earlier:
        earlier.setattr("netlift.logs.parsing.detect_format", lambda *_: chat.FORMAT)
        assert stored_events(cli.home)["harness"].unique().to_list() == ["chat"]
    save([cline_history()], "task/api_conversation_history.json")
    assert stored_events(cli.home).filter(role="user")["text"].to_list() == [ASK, "still hangs"]


def test_the_panels_messages_alone_are_refused_by_name(read_folder):
    with pytest.raises(netlift.InputError, match=r"ui_messages\.json of Cline"):
        read_folder(ui_messages=[shown(0, "task", ASK)])


def test_the_sdk_runs_several_commands_in_a_call(save):
    failed = {"query": "make", "error": "Command exited with code 2", "success": False}
    lead = cline_sdk(
        user(f'<user_input mode="act"><mode_notice>Now act.</mode_notice>\n{ASK}</user_input>'),
        *cline_commands({"query": "ls", "result": "a", "success": True}, failed),
        user("[SYSTEM] This run is not complete."),
        user("What came before.") | {"metadata": {"kind": "compaction_summary"}},
    )
    helper = cline_sdk(user("That is wrong."), agent="subagent", sessionId="17_ab__helper")
    parsed = parse(save([lead, helper]))
    assert parsed.column("role") == ["user", "tool", "tool", "system", "system", "system"]
    assert parsed.column("text")[0] == ASK
    assert set(parsed.column("session_id")) == {"17_ab"}
    shell = parsed.events.filter("is_shell")
    assert shell.select("tool_input", "exit_code").rows() == [("ls", 0), ("make", 2)]
