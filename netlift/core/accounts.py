"""Login names that stand for no one person."""

import re

_NOBODY = re.compile(
    # Accounts that machines, images and whole teams share
    r"root|admin(?:istrator)?|runner(?:admin)?|ubuntu|debian|centos|fedora|ec2-user|azureuser"
    r"|vscode|codespaces?|coder|gitpod|node|jovyan|vagrant|docker|jenkins|circleci|travis|ci"
    r"|(?:gitlab|github)-runner|buildkite-agent|build(?:er)?|deploy|www-data|linuxbrew|pi|sandbox"
    r"|app(?:user)?|agent|claude|codex|openhands|daytona|dev(?:eloper)?|workspaces?"
    r"|shared|public|default|guest|all users"
    # What masking leaves in place of a name
    r"|user(?:[_-]?name)?|me|anon(?:ymous)?|example|test(?:[_-]?user)?|[x_]+"
    r"|.*(?:redacted|masked|anonymi[sz]ed).*",
    re.IGNORECASE,
)


def is_shared_account(name: str) -> bool:
    return _NOBODY.fullmatch(name) is not None
