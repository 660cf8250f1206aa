"""Which part of a `user` message a person typed."""

import re

from netlift.logs.formats import claude_code_text

# Derived session ids depend on these lists, so further markers belong in speakers.py.
_INJECTED = (
    *("<environment_context>", "<environment_details>", "<user_instructions>", "<turn_aborted>"),
    *("# AGENTS.md instructions", "<subagent_notification>", "<session_context>", "<hook_context>"),
    *("This is the Gemini CLI. We are setting up", "System: Please continue.", "<state_snapshot>"),
    *("Please continue working on the task on whatever approach", "Please continue on whatever"),
    *("You are an AI assistant tasked with solving command-line tasks", "Observation:"),
    *("You are picking up work from a previous AI agent", "Here are the answers the other agent"),
    *("New Terminal Output:", "Now proceed and carry out this plan.", "Tool call error:"),
    *("Your last response did not include a function call", "<tool_response>", "<tool_result>"),
    *("<returncode>", "EXECUTION RESULT of", "<ADDITIONAL_INFO>", "<EXTRA_INFO>"),
    "We're currently solving the following ",
    claude_code_text.INTERRUPT,
)
# A harness's words before and after the typed part.
_WRAPPERS = (
    ("- NEW TASK DESCRIPTION ---------------------", "--------------------- END OF NEW TASK"),
    ("## My request for Codex:", None),
    (None, "\n--- Content from referenced files ---"),
    (None, "\n<environment_details>"),
)
_GREETING = re.compile(
    r"\W*(?:(?:hi|hey|hello|hallo|hola|bonjour|yo|test|ping|help|start|good \w+|你好|こんにちは)"
    r"(?:\W+\w+)?)?\W*",
    re.IGNORECASE,
)


def typed_text(text: str) -> str:
    """The part of a message that a person typed; empty if the harness wrote it all."""
    for opening, closing in _WRAPPERS:
        if opening and opening not in text:
            continue
        text = text.rpartition(opening)[2] if opening else text
        text = text.partition(closing)[0] if closing else text
    typed = claude_code_text.typed_part(text)
    return "" if typed.startswith(_INJECTED) else typed


def is_greeting(text: str) -> bool:
    return len(text) < 40 and _GREETING.fullmatch(text) is not None
