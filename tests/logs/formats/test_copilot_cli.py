import pytest

from tests.logs.formats.builders import ASK, copilot, copilot_call
from tests.logs.samples import parse

PROMPT = ("user.message", {"content": ASK, "transformedContent": f"<clock/>{ASK}"})
REPLY = ("assistant.message", {"content": "Done.", "outputTokens": 10})


def shutdown(prompt, output, cached=0):
    usage = {"inputTokens": prompt, "outputTokens": output, "cacheReadTokens": cached}
    return "session.shutdown", {"modelMetrics": {"atlas": {"usage": usage}}}


def test_only_a_persons_message_is_a_turn(save):
    log = copilot(
        PROMPT,
        ("user.message", {"content": "Read the PDF first.", "source": "skill-pdf"}),
        ("user.message", {"content": "Keep going.", "isAutopilotContinuation": True}),
        ("user.message", {"content": "That is wrong. Redo it."}, {"agentId": "helper"}),
        ("abort", {"reason": "autopilot_credit_limit"}),
        ("abort", {"reason": "user_initiated"}),
        ("hologram.shown", {}),
    )
    parsed = parse(save(log))
    assert parsed.column("role") == ["user", "system", "system", "system", "feedback"]
    assert parsed.column("text")[0] == ASK
    assert parsed.unknown == {"hologram.shown": 1}


def test_a_commands_exit_comes_from_its_result_or_a_later_poll(save):
    def ending(text):
        return {"result": {"content": text}}

    refusal = {"kind": "denied-interactively-by-user", "feedback": "use the script"}
    asked, refused = copilot_call("d", success=False, error={"code": "rejected"})
    log = copilot(
        *copilot_call("a", **ending("no\n<shellId: 0 completed with exit code 2>")),
        *copilot_call("b", **ending("<command with shellId: 7 is still running after 30 seconds>")),
        *copilot_call("c", "read_bash", **ending("ok\n<shellId: 7 completed with exit code 0>")),
        asked,
        ("permission.completed", {"toolCallId": "d", "result": refusal}),
        refused,
    )
    assert parse(save(log)).rows("is_shell", "tool_status", "exit_code", "feedback", "text") == [
        (True, "error", 2, None, None),
        (True, "ok", 0, None, None),
        (False, "ok", None, None, None),
        (True, "not_run", None, None, None),
        (False, None, None, "reject", "use the script"),
    ]


@pytest.mark.parametrize("second", [shutdown(1301, 30, 700), shutdown(300, 10)])
def test_totals_count_once_whether_or_not_a_resume_restarts_them(save, second):
    compaction = {"compactionTokensUsed": {"inputTokens": 50, "outputTokens": 4}}
    log = copilot(
        *(PROMPT, REPLY, REPLY, ("session.compaction_complete", compaction)),
        *(shutdown(1001, 20, 700), shutdown(1001, 20, 700), ("session.resume", {}), REPLY, second),
    )
    spent = parse(save(log)).events.drop_nulls("input_tokens")
    assert spent.select("role", "model_raw", "input_tokens", "output_tokens").rows() == [
        ("assistant", "atlas", 500, 10),
        ("assistant", "atlas", 501, 10),
        ("system", "atlas", 50, 4),
        ("assistant", "atlas", 300, 10),
    ]
