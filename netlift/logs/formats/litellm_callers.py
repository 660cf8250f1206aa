"""Who called a LiteLLM proxy, and in which session. The reader and the plug-in must agree."""

import re

# The user of requests that are made with the proxy's master key.
_NOBODY = "default_user_id"
# Claude Code puts its device and session in the user's id: as JSON, and formerly as plain text.
_CLAUDE_CODE = re.compile(
    r'\{.*?"device_id": *"([^"]+)".*"session_id": *"([^"]+)".*|user_(\w+?)_account_.*_session_(.+)'
)


def caller(
    end_user: str | None, key_user: str | None, session: str | None
) -> tuple[str | None, str | None]:
    """The user and the session. The user is the app's own, and else the owner of the key."""
    key_user = None if key_user == _NOBODY else key_user
    if found := _CLAUDE_CODE.fullmatch(end_user or ""):
        return key_user or found[1] or found[3], session or found[2] or found[4]
    return (end_user != session and end_user) or key_user, session
