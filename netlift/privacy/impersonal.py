"""Logins and addresses that belong to a machine, a role or a manual, and so to no person."""

import re
from functools import lru_cache

# No word here is also a common name, as those of Travis and Jenkins are.
_ROLES = frozenset(
    """actions admin administrator agent airflow alerts all analyst ansible apache api app appuser
    azureuser backup billing bitnami bot build builder buildkite centos ci circleci cloud coder
    codespace contact core customer daemon data db debian default demo deploy deployer dev developer
    devops docker e2e ec2 elasticsearch email etl example fedora foo git github gitlab gitpod
    grafana guest hello hg info jovyan kafka linuxbrew login mail me mongodb my mysql name new nginx
    nobody node nonroot noreply notifications oncall operator ops oracle other owner pi postgres
    public qa rabbitmq readonly recipient redis release root runner runneradmin sales sandbox
    security sender service shared site someone support svc svn system team test tester ubuntu user
    username vagrant vscode vsts web webmaster worker www you your yourname""".split()  # noqa: SIM905
)
# At an example domain, these too.
_MAILBOXES = frozenset(
    """abuse account accounts an another author bad bar buyer careers client dmarc dummy existing
    fake feedback first from help hr invalid jobs last legal maintainer maintainers marketing member
    news newsletter not notify office orders person platform press privacy reply reports sample
    second sre staff to unknown valid viewer""".split()  # noqa: SIM905
)
_GROUPS = re.compile(r"wheel|staff|users|adm|nogroup|shadow|ssl-cert|disk|tty|sudo")
_WORDS = re.compile(r"[ ._+-]|(?<=[a-z])(?=[A-Z])")

_SENDS_FOR_A_MACHINE = re.compile(
    r"git|(?:do[._-]?not|no)[._-]?reply|mailer-daemon|postmaster|github-actions"
)
_SERVICE_ADDRESS = re.compile(
    r".*@[\w.-]+\.gserviceaccount\.com|(?:actions?|support|notifications)@github\.com"
    r"|(?:zlib|(?:aes|chacha|curve|ecdsa|hmac|kex|rsa|sk|sntrup|ssh|umac)\d*-[\w-]+)"
    r"@(?:openssh\.com|libssh\.org)"  # the names of SSH's algorithms
)
# The domains of RFC 2606 and of private networks, and those that manuals make up.
_EXAMPLE_DOMAIN = re.compile(
    r"(?:.*\.)?(?:example(?:\.com|\.org|\.net)?|test|invalid|localhost|local|internal"
    r"|(?:test|(?:your|my)?-?(?:domain|company))\.com)"
)
_CONNECTS = re.compile(r"\b(?:ssh|scp|sftp|rsync|mosh|ssh-copy-id|ProxyJump) [^|;&]*\Z|://\Z")
_AGENT = re.compile(r"Claude(?: Code| \w+ \d[\d.]*)?|GitHub(?: Actions?)?|(?:OpenAI )?Codex")
PUBLIC_RESOLVERS = frozenset(
    """8.8.8.8 8.8.4.4 1.1.1.1 1.0.0.1 9.9.9.9 208.67.222.222 208.67.220.220
    2001:4860:4860::8888 2001:4860:4860::8844""".split()  # noqa: SIM905
)


@lru_cache(maxsize=1024)
def is_role(login: str) -> bool:
    """Whether it is made of words such as `runner`, `www-data` and `YourName`."""
    return all(word.lower() in _ROLES for word in _WORDS.split(login))


@lru_cache(maxsize=1024)
def is_role_and_group(owner: str) -> bool:
    """Whether neither the owner nor the group, as `ls -l` prints them, names a person."""
    return all(is_role(name) or name.isdigit() or _GROUPS.fullmatch(name) for name in owner.split())


def is_impersonal_address(address: str) -> bool:
    """Whether it is a machine's, or a role's at an example domain.

    A name stays personal at any domain, and `hello@` may be a person's at a real one.
    """
    address = address.lower()
    local, _, domain = address.rpartition("@")
    if _SENDS_FOR_A_MACHINE.fullmatch(local) or _SERVICE_ADDRESS.fullmatch(address):
        return True
    words = _WORDS.split(re.sub(r"\d$", "", local))
    is_mailbox = all(word in _ROLES or word in _MAILBOXES for word in words)
    return is_mailbox and _EXAMPLE_DOMAIN.fullmatch(domain) is not None


def is_role_on_a_host(before: str, login: str, after: str) -> bool:
    """Whether `login@host` is where a program connects, and the login a role's."""
    is_connection = _CONNECTS.search(before) or re.match(r":[/~]", after)
    return bool(is_connection) and is_role(login)


def is_agent(name: str, after: str) -> bool:
    """Whether the name beside an address is a program's or a role's."""
    return is_role(name) or bool(
        _AGENT.fullmatch(name) and re.match(r" <(?:noreply|action)", after)
    )
