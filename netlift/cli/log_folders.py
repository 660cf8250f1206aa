"""Where agents keep their logs by default. These are only named, never looked at."""

import sys

_EDITOR_FOLDERS = {
    "darwin": "$HOME/Library/Application Support/Code/User/globalStorage",
    "win32": "$HOME/AppData/Roaming/Code/User/globalStorage",
}
_EDITOR_FOLDER = _EDITOR_FOLDERS.get(sys.platform, "$HOME/.config/Code/User/globalStorage")
_FOLDERS = {
    "Claude Code": "~/.claude/projects",
    "Codex": "~/.codex/sessions",
    "Codex, archived": "~/.codex/archived_sessions",
    "Gemini CLI": "~/.gemini/tmp",
    "GitHub Copilot CLI": "~/.copilot/session-state",
    "Qwen Code": "~/.qwen/projects",
    "OpenCode": "~/.local/share/opencode/opencode.db",
    "pi": "~/.pi/agent/sessions",
    "OpenHands": "~/.openhands/conversations",
    "Cline": "~/.cline/data/sessions",
    "Cline 3 in VS Code": f'"{_EDITOR_FOLDER}/saoudrizwan.claude-dev/tasks"',
    "Roo Code": f'"{_EDITOR_FOLDER}/rooveterinaryinc.roo-cline/tasks"',
    "Kilo Code": f'"{_EDITOR_FOLDER}/kilocode.kilo-code/tasks"',
}


def usual_folders() -> list[str]:
    """Lines that give, for each agent, the command that adds its logs."""
    width = max(map(len, _FOLDERS))
    return [
        "netlift reads only the paths that you name, and remembers them. The usual ones:",
        *(f"  {agent:<{width}}  netlift run {folder}" for agent, folder in _FOLDERS.items()),
    ]
