import json
import shlex
from collections import Counter

import polars as pl
import pytest

from benchmarks.planted_secrets import HARMLESS, HIDING, Values, planted
from netlift import InputError, redact

PASSWORD = Values(1).chars("qZ7", 3) + "m4Xk9Lw"
TOKEN = Values(2).token()


def test_planted_values_of_every_kind_are_masked():
    cases = list(planted(6000, seed=2))
    redacted = redact([case.text for case in cases])
    assert all(case.survives(case.text) for case in cases)
    totals = Counter(case.kind for case in cases)
    missed = Counter(c.kind for c, text in zip(cases, redacted, strict=True) if c.survives(text))
    assert {kind: count for kind, count in missed.items() if count > 0.02 * totals[kind]} == {}


@pytest.mark.parametrize("hiding", HIDING)
def test_code_and_prose_are_left_alone(hiding):
    texts = [HIDING[hiding](text) for text in HARMLESS]
    assert redact(texts) == texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("write to ana@example.com.", "write to [EMAIL]."),
        ("cd /home/ana/app", "cd /home/[USER]/app"),
        (r"C:\Users\Ana Ferrao\Documents", r"C:\Users\[USER]\Documents"),
        (r"C:\Users\Ana Ferrao\source\repos", r"C:\Users\[USER]\source\repos"),
        (r"C:\Users\Ana Ferrao\repos", r"C:\Users\[USER]\repos"),
        ('ConvertTo-SecureString "k9Xv34Q" -Force', 'ConvertTo-SecureString "[PASSWORD]" -Force'),
        ("$typed | ConvertTo-SecureString -Force", "$typed | ConvertTo-SecureString -Force"),
        (r'"C:\\Users\\nina\\app"', r'"C:\\Users\\[USER]\\app"'),
        ("projects/-Users-ana-code/s.jsonl", "projects/-Users-[USER]-code/s.jsonl"),
        ("Author: Ana Ferrao <ana@example.com>", "Author: [NAME] <[EMAIL]>"),
        ("uid=501(ana) on anas-MacBook-Pro", "uid=501([USER]) on [USER]-MacBook-Pro"),
        ("mysql://app:{p}@db.example.com/shop", "mysql://app:[PASSWORD]@db.example.com/shop"),
        ("app:{p}@tcp(db:3306)/shop", "app:[PASSWORD]@tcp(db:3306)/shop"),
        ("/v1?token={t}&page=2", "/v1?token=[SECRET]&page=2"),
        ("key='--password={p}'", "key='--password=[SECRET]'"),
        ('read -p "Password: " x; PW="{p}"', 'read -p "Password: " x; PW="[SECRET]"'),
        ("DB_PASSWORD=p(a)s;{p}", "DB_PASSWORD=[SECRET]"),
        ('$env:API_KEY = "{t}"', '$env:API_KEY = "[SECRET]"'),
        ('<add key="DbPassword" value="{p}"/>', '<add key="DbPassword" value="[SECRET]"/>'),
        ("PASSWORD_ADMIN={p} TOKEN_CI='{t}'", "PASSWORD_ADMIN=[SECRET] TOKEN_CI='[SECRET]'"),
        ("PASSWORD_ALGO=argon2id TOKEN_TTL=3600s", "PASSWORD_ALGO=argon2id TOKEN_TTL=3600s"),
        ('smtp.login("ana@example.com", "{p}")', 'smtp.login("[EMAIL]", "[PASSWORD]")'),
        ('new NetworkCredential(user, "{p}")', 'new NetworkCredential(user, "[PASSWORD]")'),
        ("smtp.login(user, password)", "smtp.login(user, password)"),
        ('gh secret set CI --body "{p}"', 'gh secret set CI --body "[PASSWORD]"'),
        ("echo {t} | gh auth login --with-token", "echo [PASSWORD] | gh auth login --with-token"),
        ("echo {p} | sudo -S ls", "echo [PASSWORD] | sudo -S ls"),
        ("use {p} as the password", "use [PASSWORD] as the password"),
        ("creds are admin / {p}", "creds are admin / [SECRET]"),
        ("my passphrase is blue horse lamp stone", "my passphrase is [PASSWORD]"),
        ("phone: 4155550123, SSN 123 45 6789", "phone: [PHONE], SSN [NATIONAL_ID]"),
        ("card 4222222222222 via 2606:4700::1111", "card [CARD] via [IP_ADDRESS]"),
    ],
)
def test_only_the_value_is_masked(text, expected):
    assert redact([text.format(p=PASSWORD, t=TOKEN)]) == [expected]


def test_a_masked_command_keeps_its_words():
    command = f"curl -u ana:{PASSWORD} -H 'Authorization: Bearer {TOKEN}' -o /home/ana/x localhost"
    assert shlex.split(redact([command])[0]) == [
        *("curl", "-u", "ana:[PASSWORD]", "-H", "Authorization: Bearer [SECRET]"),
        *("-o", "/home/[USER]/x", "localhost"),
    ]


def test_text_around_a_private_key_is_kept():
    label = "RSA PRIVATE " + "KEY-----"
    data = "\n".join(Values(seed).chars("aB3/xY", 64) for seed in range(4))
    whole = f"before\n-----BEGIN {label}\n{data}\n-----END {label}\nafter it"
    cut = f"before\n-----BEGIN {label}\n{data[:150]}\nafter it"
    expected = "before\n[PRIVATE_KEY]\nafter it"
    assert redact([whole, cut, json.dumps(whole)]) == [expected, expected, json.dumps(expected)]


def test_odd_characters_do_not_hide_a_value():
    texts = ["\ud83d ana@example.com", "\ufdd0ana@example.com\x00", "", None]
    assert redact(texts) == ["\ufffd [EMAIL]", "\ufffd[EMAIL]\x00", "", None]


def test_any_iterable_of_texts_is_taken():
    assert redact([]) == []
    assert redact(iter(["a"])) == redact(pl.Series(["a"])) == ["a"]


@pytest.mark.parametrize(("texts", "cause"), [("a", "a list"), (None, "a list"), (["a", 3], "1")])
def test_other_input_is_refused(texts, cause):
    with pytest.raises(InputError, match=cause):
        redact(texts)


@pytest.mark.parametrize("hiding", HIDING)
@pytest.mark.parametrize(
    "place",
    [
        "db.internal:5432:shop:app:{}",
        "*:*:*:postgres:{}",
        "echo 'localhost:6432:*:app:{}' >> ~/.pgpass",
        "net user ana {} /add",
        "sqlplus -S scott/{}@db:1521/shop",
        "7z x backup.7z -p{}",
        "unrar x -p'{}' backup.rar",
        "rabbitmqctl add_user app {}",
        "smbclient //files/share -U ana%{}",
        "next=%2Flogin%3Fuser%3Dana%26password%3D{}%26page%3D2",
        "body=%7B%22client_secret%22%3A+%22{}%22%7D",
        "&quot;password&quot;: &quot;{}&quot;",
        "api_key=&#39;{}&#39;",
    ],
)
def test_bare_passwords_and_escaped_labels_are_masked(place, hiding):
    (redacted,) = redact([HIDING[hiding](place.format("k9Xv34Qz!w"))])
    assert redacted in [HIDING[hiding](place.format(mask)) for mask in ("[PASSWORD]", "[SECRET]")]


def test_what_resembles_a_bare_password_or_an_escaped_label_is_left_alone():
    texts = [
        "hostname:5432:database:username:password",
        "db:5432:shop:app:$PGPASSWORD",
        "src/app.css:120:a:hover:focus",
        '"arn:aws:logs:*:*:log-group:app"',
        "net user growth slowed, and net user count 12% lower",
        "net user ana /delete",
        "net user ana * /add",
        "sqlplus / as sysdba",
        "7z x backup.7z -p$PASSWORD",
        "q=sort_key%3Dcreated%26password%3D%24%7BPASSWORD%7D",
        "&quot;key&quot;: &quot;user_name&quot;",
    ]
    assert redact(texts) == texts
