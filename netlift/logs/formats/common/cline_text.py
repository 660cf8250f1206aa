"""Where Cline and its forks put a person's words."""

import re

RESULT_HEADER = re.compile(r"\[([a-z_]{1,40})(?: (?s:.{0,20000}?))?\] Result:")
# The model speaks through these, and their result is the person's answer.
TALKING_TOOLS = (
    *("attempt_completion", "ask_followup_question", "plan_mode_respond", "plan_mode_response"),
    "act_mode_respond",
)
TOOLS = (
    *("execute_command", "read_file", "write_to_file", "replace_in_file", "search_files"),
    *("list_files", "list_code_definition_names", "browser_action", "use_mcp_tool", "new_task"),
    *("access_mcp_resource", "load_mcp_documentation", "web_fetch", "web_search", "condense"),
    *("summarize_task", "report_bug", "new_rule", "apply_patch", "generate_explanation"),
    *("use_skill", "use_subagents", "apply_diff", "insert_content", "search_and_replace"),
    *("switch_mode", "fetch_instructions", "codebase_search", "update_todo_list", "edit_file"),
    *("run_slash_command", "generate_image", "delete_file", *TALKING_TOOLS),
)
_TYPED_TAG = re.compile(r"<(task|user_message|feedback|answer)>")


def inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def tagged_words(text: str) -> str:
    """The typed words in a text. A slash command's instructions come before them."""
    if text.startswith("<explicit_instructions"):
        text = text.partition("</explicit_instructions>")[2]
    found = _TYPED_TAG.search(text)
    return inside(found[1], text) if found else ""


def is_result(text: str) -> bool:
    header = RESULT_HEADER.match(text)
    return header is not None and header[1] in TOOLS


def words_in_result(text: str) -> str | None:
    """What a person wrote in a message that opens with a tool's result; None if nothing."""
    header = RESULT_HEADER.match(text)
    return (tagged_words(text) or None) if header and header[1] in TALKING_TOOLS else None
