"""What Claude Code's fixed phrases mean: who wrote a `user` row, and how a call ended."""

import re

from netlift.logs.event import Event

INTERRUPT = "[Request interrupted by user"
_REJECTION = "The user doesn't want to proceed"
# The ids of queued prompts depend on these, so further markers belong in common/speakers.py.
_INJECTED = (
    *("<command-name>", "<command-message>", "<command-args>", "<local-command-"),
    *("<bash-input>", "<bash-stdout>", "<bash-stderr>", "<bash-notification>"),
    *("<task-notification>", "<teammate-message", "<user-prompt-submit-hook>"),
    *("<user-memory-input>", "Caveat: The messages below", "Operation stopped by hook"),
    *("Stop hook feedback", "Implement the following plan:"),
    "This session is being continued from a previous conversation",
)
_CONTEXT_TAG = re.compile(r"<(ide_opened_file|ide_selection|ide_diagnostics|system-reminder)>")
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")
_TIMEOUT = re.compile(r"^Command timed out after ", re.MULTILINE)
_REFUSED = re.compile(
    r"The user doesn't want to |<tool_use_error>(?:Cancelled|Sibling|Blocked)"
    r"|Permission (?:to use|for this)|Claude requested permissions|This command requires approval"
    r"|This Bash command contains multiple operations|(?:Error: )?PreToolUse|Hook PreToolUse"
    r"|\w+ operation blocked by hook|Blocked by hook|Tool permission request failed"
    r'|Working directory ".*" was deleted|User rejected'
)
# Front ends built on the SDK word their Deny button themselves.
_DENIED = re.compile(
    r"(?:(?:the )?user (?:has )?(?:denied|declined|rejected)(?: the| this)?"
    r"(?: (?:tool|permission|request|action|command|operation)\b|\W*$)"
    r"|(?:(?:tool|permission|request) (?:\w+ ){0,2})?(?:denied|declined|rejected) by (?:the )?user"
    r"\b)",
    re.IGNORECASE,
)
_UNATTENDED = re.compile(r"requested permissions|requires? (?:\w+ )?approval|was blocked")
_DENIED_IN_SUBAGENT = "Permission for this tool use was denied."
_BACKGROUND_EXIT = re.compile(r"<exit_code>(-?\d{1,10})<|<summary>.*exit code (-?\d{1,10})\)?</")
_NOTIFIED_TASK = re.compile(r"<task-id>([^<]*)<")


def typed_part(text: str) -> str:
    """What a person typed, without the context that the client wraps around it."""
    kept, position = [], 0
    while found := _CONTEXT_TAG.search(text, position):
        end = text.find(f"</{found[1]}>", found.end())
        if end < 0:
            break
        kept.append(text[position : found.start()])
        position = end + len(found[0]) + 1
    typed = ("".join(kept) + text[position:]).strip()
    return "" if typed.startswith(_INJECTED) else typed


def is_slash_command(text: str) -> bool:
    return _SLASH_COMMAND.match(text) is not None


def logged_command(typed: str) -> str:
    """A typed slash command, as Claude Code's transcript has it."""
    name, *arguments = typed.split(maxsplit=1) or [""]
    return f"<command-name>{name}</command-name>\n<command-args>{''.join(arguments)}</command-args>"


def rejection_words(output: str) -> str | None:
    """What the person said in rejecting a call, perhaps nothing; None if not rejected."""
    if not output.startswith(_REJECTION):
        return None
    return typed_part(output.partition("the user said:")[2])


def denial_words(output: str, denial_kind: object) -> str | None:
    """As `rejection_words`, for a call denied in a front end or at a subagent's prompt."""
    if output.startswith(_DENIED_IN_SUBAGENT):
        return typed_part(output.partition("The user said:")[2]) or None
    # With nobody to ask, a call that needs approval is logged as rejected by the user too.
    is_marked = denial_kind == "user-rejected" and not _UNATTENDED.search(output[:500])
    return "" if is_marked or _DENIED.match(output) else None


def record_failure(call: Event, output: str) -> None:
    if call.is_shell and (found := _EXIT_CODE.match(output)):
        call.exit_code = int(found[1])
        call.stdout = output[found.end() :].removeprefix("\n")
    if output.startswith(INTERRUPT) or (call.is_shell and INTERRUPT in output[:80]):
        call.tool_status = "interrupted"
    elif "No such tool available" in output[:80]:
        call.tool_status = "unknown_tool"
    elif _REFUSED.match(output) or (call.is_shell and output.startswith("<tool_use_error>")):
        call.tool_status = "not_run"
    elif call.is_shell and (_TIMEOUT.search(output[:200]) or _TIMEOUT.search(output[-200:])):
        call.tool_status = "timeout"
    else:
        call.tool_status = "error"


def notified_task(text: str) -> str | None:
    found = _NOTIFIED_TASK.search(text) if text.startswith("<task-notification>") else None
    return found[1] if found else None


def record_background_exit(call: Event, report: str) -> None:
    """Credit the exit that a notification or a poll reports to the call that began the command."""
    if call.exit_code is None and (found := _BACKGROUND_EXIT.search(report[:2000])):
        call.exit_code = int(found[1] or found[2])
        call.tool_status = "error" if call.exit_code else "ok"
