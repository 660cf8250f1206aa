"""What only Claude Code's flags, and the order of its rows, show about who spoke."""

import pytest

from tests.logs.samples import Claude, parse

COMMAND = "<command-message>tidy</command-message>\n<command-name>/tidy</command-name>"
REJECTED = "The user doesn't want to proceed with this tool use."
SAID = f"{REJECTED} To tell you how to proceed, the user said:\n"
INTERRUPT = "[Request interrupted by user]"


def reactions(log):
    return log.events.filter(role="feedback").select("feedback", "text").rows()


def timer():
    return Claude().row("system", subtype="scheduled_task_fire")


@pytest.mark.parametrize(
    "session",
    [
        Claude().user(COMMAND, isMeta=True),
        Claude().user(COMMAND, promptSource="system"),
        Claude().user(COMMAND, origin={"kind": "peer"}),
        Claude().user(COMMAND, isSidechain=True, agentId="a1"),
        Claude().user(COMMAND, sourceToolUseID="toolu_1"),
        Claude().call("/tidy", "SlashCommand").result("Launching").user(COMMAND),
        timer().user(COMMAND),
    ],
)
def test_a_command_that_a_machine_fired_does_not_look_typed(save, session):
    assert parse(save(session.rows)).rows("role", "text")[-1] == (
        "system",
        f"[automatic] {COMMAND}",
    )


@pytest.mark.parametrize("fields", [{}, {"origin": {"kind": "human"}, "promptSource": "sdk"}])
def test_a_typed_command_keeps_its_text(save, fields):
    session = Claude().call("tidy", "Skill").result("Launching").assistant("Done.")
    log = parse(save(session.user(COMMAND, **fields).rows))
    assert log.rows("role", "text")[-1] == ("system", COMMAND)


def test_a_timers_prompt_is_nobodys_turn(save):
    session = timer().user("check the build").assistant("Green.").user("thanks")
    assert parse(save(session.rows)).column("role") == ["system", "assistant", "user"]


@pytest.mark.parametrize(
    ("text", "fields", "turns"),
    [
        ("check the build", {}, []),
        ('<channel source="chat" user="kim">no</channel>', {"origin": {"kind": "channel"}}, ["no"]),
        ('<channel source="ci">it failed</channel>', {"origin": {"kind": "channel"}}, []),
    ],
)
def test_a_queued_prompt_follows_the_flags_of_its_row(save, text, fields, turns):
    session = Claude().queue("enqueue", text).queue("dequeue").user(text, isMeta=True, **fields)
    log = parse(save(session.assistant("Seen.").user("thanks").rows))
    assert log.events.filter(role="user")["text"].to_list() == [*turns, "thanks"]


@pytest.mark.parametrize(
    ("output", "kind", "status", "expected"),
    [
        ("Permission denied by user", None, "not_run", [("reject", None)]),
        ("No, thanks", "user-rejected", "not_run", [("reject", None)]),
        (
            "Permission for this tool use was denied. The user said:\nuse make",
            None,
            "not_run",
            [("reject", "use make")],
        ),
        ("Claude requested permissions to use Bash.", "user-rejected", "not_run", []),
        ("The classifier is unavailable.", "automode-unavailable", "not_run", []),
        ("Exit code 1\nUser denied the request", None, "error", []),
        ("User rejected the transaction", None, "not_run", []),
        (f"{SAID}The user wants to clarify these questions.\nAsk.", None, "not_run", []),
        (f"{SAID}(See attached image)", None, "not_run", [("reject", None)]),
    ],
)
def test_only_a_person_rejects_a_call(save, output, kind, status, expected):
    log = parse(save(Claude().call("make").result(output, True, toolDenialKind=kind).rows))
    assert reactions(log) == expected
    assert log.column("tool_status")[0] == status


def test_a_denial_that_also_stops_the_turn_is_one_reaction(save):
    session = Claude().call("make").result("User denied tool use", True).user(INTERRUPT)
    assert reactions(parse(save(session.rows))) == [("reject", None)]


def test_a_shutdown_is_no_interrupt(save):
    session = Claude().assistant("Working.").user(INTERRUPT, interruptedByShutdown=True)
    assert parse(save(session.rows)).column("role") == ["assistant", "system"]


def test_a_notification_does_not_confirm_the_rejection_of_a_plan(save):
    session = Claude().call("plan", "ExitPlanMode").result(REJECTED, True)
    session.user("<agent-notification>Done.</agent-notification>")
    assert reactions(parse(save(session.rows))) == []
