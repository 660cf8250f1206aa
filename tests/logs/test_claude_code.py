import pytest

from netlift import read_logs
from tests.logs.samples import Claude, parse

REJECTED = "The user doesn't want to proceed with this tool use. "


def test_streamed_reply_is_one_event_with_its_last_usage(save):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 7}
    log = Claude().user("tidy up")
    log.assistant({"type": "thinking"}, "m1", usage | {"output_tokens": 1})
    log.assistant("Looking.", "m1", usage | {"output_tokens": 1})
    log.call("ls", message_id="m1", usage=usage | {"output_tokens": 2}).result("a")
    log.call("pwd", message_id="m1", usage=usage | {"output_tokens": 55}).result("/")
    assert parse(save(log.rows)).rows("role", "input_tokens", "cached_tokens", "output_tokens") == [
        ("user", None, None, None),
        ("assistant", 100, 90, 55),
        ("tool", None, None, None),
        ("tool", None, None, None),
    ]


def test_gateway_that_gives_every_call_one_id_loses_no_tokens(save):
    log = Claude().user("go")
    log.call("ls", message_id="same", usage={"input_tokens": 10}).result("a")
    log.assistant("Done.", "same", {"input_tokens": 20})
    assert parse(save(log.rows)).column("input_tokens") == [None, 10, 20]


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("<command-name>/clear</command-name>", {}),
        ("<bash-input>ls</bash-input>", {}),
        ('<teammate-message teammate_id="a">hi</teammate-message>', {}),
        ("Stop hook feedback: tests fail", {}),
        ("<system-reminder>a note</system-reminder>", {}),
        ("a summary", {"isCompactSummary": True}),
        ("a skill", {"isMeta": True}),
        ("a wake-up", {"promptSource": "system"}),
        ("a result", {"origin": {"kind": "task-notification"}}),
        ("Warmup", {"isSidechain": True, "agentId": "a1"}),
    ],
)
def test_injected_text_is_system(save, text, flags):
    assert parse(save(Claude().user(text, **flags).rows)).column("role") == ["system"]


def test_editor_context_is_stripped_from_a_prompt(save):
    blocks = [
        {"type": "text", "text": text} for text in ("<ide_selection>x</ide_selection>", "why?")
    ]
    assert parse(save(Claude().user(blocks).rows)).rows("role", "text") == [("user", "why?")]


@pytest.mark.parametrize(
    ("output", "is_error", "details", "ending"),
    [
        ("fine", False, {}, ("ok", 0)),
        ("Exit code 0 is printed here", False, {}, ("ok", 0)),
        ("Exit code 127\nnope", True, "Error", ("error", 127)),
        ("bare output of version 1", True, "Error", ("error", None)),
        ("", False, {"returnCodeInterpretation": "No matches found"}, ("ok", None)),
        ("Exit code 143\nCommand timed out after 2m 0s", True, None, ("timeout", 143)),
        ("Permission to use Bash has been denied.", True, None, ("not_run", None)),
        ("<tool_use_error>Cancelled: parallel call", True, None, ("not_run", None)),
        ("<tool_use_error>Error: No such tool available", True, None, ("unknown_tool", None)),
        ("started", False, {"backgroundTaskId": "b1"}, ("pending", None)),
    ],
)
def test_how_a_command_ended(save, output, is_error, details, ending):
    log = Claude().call("make").result(output, is_error, toolUseResult=details)
    assert parse(save(log.rows)).rows("tool_status", "exit_code") == [ending]


def test_background_exit_is_credited_to_its_call(save):
    log = Claude().call("make").result("started", toolUseResult={"backgroundTaskId": "b1"})
    log.user("<task-notification><task-id>b1</task-id><summary>failed (exit code 2)</summary>")
    assert parse(save(log.rows)).rows("role", "exit_code") == [("tool", 2), ("system", None)]


def test_rejection_carries_the_words_and_is_not_also_an_interrupt(save):
    log = Claude().call("rm -r out").result(REJECTED + "the user said:\nkeep it", True)
    log.user("[Request interrupted by user for tool use]")
    log.user("list it").assistant("It holds").user("[Request interrupted by user]")
    assert parse(save(log.rows)).rows("role", "tool_status", "feedback", "text") == [
        ("tool", "not_run", None, None),
        ("feedback", None, "reject", "keep it"),
        ("user", None, None, "list it"),
        ("assistant", None, None, "It holds"),
        ("feedback", None, "interrupt", None),
    ]


def test_queued_prompt_counts_once_however_it_is_logged(save):
    log = Claude().user("start").queue("enqueue", "first").queue("remove").assistant("a")
    log.queue("enqueue", "second").queue("remove")
    log.row("attachment", attachment={"type": "queued_command", "prompt": "second"})
    log.assistant("b").queue("enqueue", "third").queue("dequeue").user("third")
    log.queue("enqueue", "taken back").queue("popAll").queue("enqueue", "/model").assistant("c")
    prompts = parse(save(log.rows)).events.filter(role="user")["text"]
    assert prompts.to_list() == ["start", "first", "second", "third"]


def test_inline_subagent_is_kept_apart_from_the_main_agent(save):
    log = Claude().user("search").user("find it", isSidechain=True, parentUuid=None)
    log.assistant("found", model="small", isSidechain=True).assistant("Here.")
    events = parse(save(log.rows)).events
    assert events["role"].to_list() == ["user", "system", "assistant", "assistant"]
    assert events["agent_id"].is_null().to_list() == [True, False, False, True]
    assert (events["agent_id"].drop_nulls().n_unique(), events["session_id"].n_unique()) == (1, 1)


def test_client_written_reply_names_no_model(save):
    log = Claude().assistant("API Error", model="<synthetic>")
    assert parse(save(log.rows)).rows("role", "model_raw") == [("system", None)]


def test_rows_repeated_in_one_file_count_once(save):
    log = Claude().user("go").call("ls").result("a").assistant("Done.")
    assert parse(save(log.rows * 2)).events.equals(parse(save(log.rows)).events)


def test_branched_history_goes_to_its_parent(save):
    log = Claude("branch").user("old", forkedFrom={"sessionId": "trunk"}).user("new")
    assert parse(save(log.rows)).rows("session_id", "is_replayed") == [
        ("trunk", True),
        ("branch", False),
    ]


def test_unknown_rows_pass_and_misshapen_ones_are_counted(save):
    log = Claude().user("one").row("hologram", depth=3).row("user", message=[1]).row("user")
    parsed = parse(save(log.user("two").rows))
    assert parsed.column("text") == ["one", "two"]
    assert [line for line, _ in parsed.rejects] == [3, 4]
    assert parsed.records == 3


@pytest.mark.parametrize(
    ("next_text", "feedback"),
    [("Implement the following plan: x", []), ("plan it again", ["reject"])],
)
def test_plan_approved_with_a_cleared_context_is_no_rejection(save, next_text, feedback):
    log = Claude().call("x", name="ExitPlanMode").result(REJECTED, True)
    log.user("[Request interrupted by user for tool use]").user(next_text)
    assert (
        parse(save(log.assistant("On it").user("thanks").rows))
        .events["feedback"]
        .drop_nulls()
        .to_list()
        == feedback
    )


@pytest.mark.parametrize("rest", ["nothing", "text", "call", "prompt", "resumed"])
def test_a_call_that_a_log_ends_in_counts_once_however_the_log_grows(save, tmp_path, rest):
    usage = {"input_tokens": 70, "output_tokens": 1}
    log = Claude().user("go").assistant("Ready.", "m0", {"input_tokens": 5}).user("go on")
    save(log.assistant({"type": "thinking"}, "m1", usage).rows, "logs/early.jsonl")
    if rest == "text":
        log.assistant("Done.", "m1", usage)
    elif rest == "call":
        log.call("ls", message_id="m1", usage=usage)
    elif rest == "prompt":
        log.user("never mind")
    elif rest == "resumed":
        log.rows = [row | {"sessionId": "beta"} for row in log.user("again").rows]
    save(log.rows, "logs/late.jsonl")
    calls = read_logs(tmp_path / "logs").drop_nulls("input_tokens")
    assert calls.select("model", "input_tokens").rows() == [("claude-x", 5), ("claude-x", 70)]
