import netlift
from tests.logs.formats.builders import ASK, GEMINI_HEADER, GEMINI_PROMPT, qwen_call, qwen_row
from tests.logs.samples import parse

PROMPT = qwen_row(0, "user", {"text": ASK})


def reported(number, prompt, **fields):
    counts = {"input_token_count": prompt, "output_token_count": 40, "thoughts_token_count": 30}
    report = {"event.name": "qwen-code.api_response", "model": "atlas", **counts, **fields}
    report["total_token_count"] = prompt + 40
    return qwen_row(number, "system", subtype="ui_telemetry", systemPayload={"uiEvent": report})


def reply(number, prompt, **fields):
    usage = {"promptTokenCount": prompt, "candidatesTokenCount": 40, "thoughtsTokenCount": 30}
    usage["totalTokenCount"] = prompt + 40
    parts = ({"text": "Hmm.", "thought": True}, {"text": "Done."})
    return qwen_row(number, "assistant", *parts, usageMetadata=usage, **fields)


def test_only_a_persons_message_is_a_turn(save):
    command = {"phase": "invocation", "rawCommand": "/review cart", "sentToModel": True}
    rows = [
        qwen_row(0, "user", {"text": f"{ASK}\nfile body"}, systemPayload={"displayText": ASK}),
        qwen_row(1, "user", {"text": "The job failed."}, subtype="cron", provenance="system"),
        qwen_row(2, "system", subtype="slash_command", systemPayload=command),
        qwen_row(3, "user", {"text": "Find everything that is wrong."}),
        qwen_row(4, "user", {"text": "and the tests"}, subtype="mid_turn_user_message"),
        qwen_row(5, "user", {"text": "Fix it."}, isSidechain=True, agentId="helper"),
    ]
    events = parse(save(rows)).events
    assert events.filter(role="user")["text"].to_list() == [ASK, "and the tests"]
    assert events["text"][2].startswith("<command-name>/review</command-name>")


def test_how_commands_ended(save):
    rows = [
        *qwen_call(1, "Output: no\nExit Code: 3\nSignal: (none)\nProcess Group PGID: 7"),
        *qwen_call(3, "[Operation Cancelled] Reason: User did not allow tool call", "cancelled"),
        *qwen_call(5, "Command was cancelled by user before it could complete."),
    ]
    assert parse(save(rows)).rows("tool_status", "exit_code", "feedback") == [
        *(("error", 3, None), ("not_run", None, None), (None, None, "reject")),
        *(("interrupted", None, None), (None, None, "interrupt")),
    ]


def test_each_call_counts_once_and_thoughts_lie_inside_the_output(save):
    rows = [
        *(PROMPT, reported(1, 900), reported(2, 100), reply(3, 100, model="atlas")),
        *(reported(4, 70, subagent_name="helper"), reply(5, 70, isSidechain=True, agentId="h")),
    ]
    spent = parse(save(rows)).events.drop_nulls("input_tokens")
    assert spent.select("role", "text", "input_tokens", "output_tokens").rows() == [
        ("system", None, 900, 40),
        ("assistant", "Done.", 100, 40),
        ("system", None, 70, 40),
    ]


def test_a_fork_adds_only_its_own_turns(save, tmp_path):
    origin = {"sessionId": "fork", "forkedFrom": {"sessionId": PROMPT["sessionId"]}}
    save([PROMPT], "parent")
    save([PROMPT | origin, qwen_row(1, "user", {"text": "again"}, sessionId="fork")], "fork")
    events = netlift.read_logs(tmp_path).sort("timestamp")
    assert events.select("session_id", "text").rows() == [
        (PROMPT["sessionId"], ASK),
        ("fork", "again"),
    ]


def test_the_first_versions_wrote_gemini_clis_format(save):
    answer = {"id": "r", "type": "qwen", "content": "Done.", "model": "atlas"}
    parsed = parse(save([GEMINI_HEADER, GEMINI_PROMPT, answer]))
    assert parsed.rows("role", "harness") == [("user", "qwen-code"), ("assistant", "qwen-code")]
