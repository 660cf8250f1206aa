"""Addresses, logins and numbers of machines and manuals are kept, and people's are not."""

import polars as pl

from netlift import redact
from netlift.privacy.audit import count_surviving_secrets
from netlift.settings.privacy import PrivacySettings

KEPT = [
    "Co-Authored-By: Claude Opus 4.5 <noreply@anthropic.com>",
    "Author: Test User <test@example.com>",
    'from: "no-reply@acme.com", to: "platform-team@example.org"',
    "serviceAccount:deployer@shop.iam.gserviceaccount.com",
    "Ciphers chacha20-poly1305@openssh.com",
    "ssh -p 22 deploy@acme.com uptime",
    "psql postgresql://analyst@db.acme.dev:5432/reports",
    "npm i react@19.0.0-rc.next; open icon@2x.avif",
    r"/home/runner/work/shop /Users/you/code C:\Users\YourName\AppData",
    "-rw-r----- 1 root ssl-cert 1704 Jan  1 00:00 server.key",
    "uid=33(www-data) ubuntu@web1:~$ ls",
    "dig @8.8.8.8, then allow 203.0.113.7, 2001:db8::7 and 128.0.0.0/1",
    "opencv-python 4.10.0.84, Bump Dapper from 12.0.3.23 to 13.0.1.25",
    "count=4000000000000002 for order 450-118-2231, not 000-00-0000",
]
MASKED = {
    "ana@example.com ana.test@example.com": "[EMAIL] [EMAIL]",
    "hello@ana-ferrao.dev 1234+ana@users.noreply.github.com": "[EMAIL] [EMAIL]",
    "From: Ana Ferrao <noreply@github.com>": "From: [NAME] <noreply@github.com>",
    "Author: Claude Dupont <noreply@acme.com>": "Author: [NAME] <noreply@acme.com>",
    "ssh ana@web1.acme.dev": "ssh [EMAIL]",
    "shop:admin@db.example.com": "shop:[EMAIL]",
    "/home/dev.patel/x /home/user4711/x": "/home/[USER]/x /home/[USER]/x",
    "-rw-r----- 1 root ana 1704": "-rw-r----- 1 [USER] 1704",
    "web-1 81.2.69.14, 81.2.69.0/32": "web-1 [IP_ADDRESS], [IP_ADDRESS]/32",
}


def test_what_belongs_to_nobody_is_kept_and_passes_the_gates():
    assert redact(KEPT) == KEPT
    assert count_surviving_secrets(pl.Series(KEPT), PrivacySettings()) == 0


def test_what_may_be_a_persons_is_masked():
    assert redact(MASKED) == list(MASKED.values())
