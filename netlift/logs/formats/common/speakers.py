"""Who wrote a prompt, judged by its text alone.

The rule runs after ids are derived, and again on stored events, whose logs may be gone. A marker
added here therefore changes no id and corrects existing homes. One added to a reader does neither.
"""

import re

from netlift.logs.formats.common.wrappers import unwrap

_COMMAND_TAGS = ("<command-message>", "<command-name>")
_AUTOMATIC = "[automatic] "
_MOST_WRAPPERS = 8
_MACHINE_TAGS = (
    # Claude Code, whose sessions other harnesses import
    *("command-(?:name|message|args)", "local-command-[a-z]+", "bash-(?:input|stdout|stderr)"),
    *("(?:task|agent|bash)-notification", "(?:teammate|agent|cross-session)-message", "tick"),
    *("scheduled-task", "slack-ping", "remote-review(?:-progress)?", "fork-boilerplate"),
    "forked-skill-launch",
    # Codex
    *("heartbeat", "codex_delegation", "external_codex_apps[a-z_]*"),
)
_MACHINE_OPENINGS = (
    # Claude Code
    r"(?:Another Claude session|A peer session|The coordinator) sent a message"
    r"(?: while you were working)?:",
    r"Activity was observed in the bound conversation(?: while you were working)?:",
    r"\[(?:SCHEDULED TASK - AUTOMATED|SYSTEM NOTIFICATION - NOT USER INPUT)",
    r'\{"task_id":"[^"]*",.{0,2000}"task_type":"\w+"\}$',
    r'Background agent ".{0,500}" was stopped by the user\.$',
    r"\d+ background agents were stopped by the user",
    r"Unknown (?:skill|slash command): [\w:-]+$",
    r"Commands are in the form `/command \[args\]`$",
    r"Base directory for this skill: ",
    r"This session is being continued from a previous conversation",
    # Codex
    r"Automation: .*\nAutomation ID: ",
    r"A previous agent produced the plan below",
    r"The following is the Codex agent history",
    r"Warning: The maximum number of unified exec processes",
    # Gemini CLI
    r"Here is (?:a summary of changes in )?the user's editor context",
    r"I ran the following shell command:\n```sh\n",
    r"System: Potential loop detected\.",
    r"Background execution update:\n<background_output>",
    r"User has manually exited Plan Mode\.",
    r"### \[System Note: ",
    # OpenCode's plugins
    r"\[SYSTEM (?:DIRECTIVE: |REMINDER - )",
    r"\[(?:ALL )?BACKGROUND TASKS? COMPLETED?\]",
    # Cline
    r"\[ERROR\] You did not use a tool in your previous response",
    # OpenHands
    r"<<RESUMED CONVERSATION>>",
    r"Missing required parameters for function '",
    r"Parameter '\w+' is (?:not allowed for function|expected to be) ",
    r"Function '\w+' not found in available tools",
    r"Your previous response was blocked by the model's content filter",
    r"The task appears incomplete \(iteration ",
)
_MACHINE = re.compile("|".join((rf"<(?:{'|'.join(_MACHINE_TAGS)})[\s>]", *_MACHINE_OPENINGS)))
_PLUGIN_SIGNATURE = re.compile(r"^<!-- [A-Z_]+_INTERNAL_[A-Z]+ -->\Z", re.MULTILINE)
# Claude Code logs the button that opens a chat about its questions as a rejection.
_QUESTION_BUTTON = "The user wants to clarify these questions."


def persons_words(text: str) -> str | None:
    """What a person wrote in a prompt, which may be nothing; None if a machine sent it."""
    words = text.strip()
    if words.endswith("-->") and _PLUGIN_SIGNATURE.search(words[-80:]):
        return None
    for _ in range(_MOST_WRAPPERS):
        inner = None if _MACHINE.match(words) else unwrap(words)
        if inner is None:
            return None
        if inner == words:
            break
        text = words = inner.strip()
    return text


def attribute(role: str, text: str, *, is_subagent: bool) -> tuple[str, str | None]:
    """The role and text that an event should have, given who wrote the text."""
    if role == "user":
        words = persons_words(text)
        return ("system", text) if words is None else (role, words)
    if role == "feedback":
        if text.startswith(_QUESTION_BUTTON):
            return "system", text
        return role, persons_words(text) or None
    return role, mark_automatic(text) if role == "system" and is_subagent else text


def is_command(text: str) -> bool:
    return text.lstrip().startswith(_COMMAND_TAGS)


def mark_automatic(text: str) -> str:
    """Sets a slash command that a machine fired apart from a typed one. Other text is unchanged."""
    return _AUTOMATIC + text if is_command(text) else text
