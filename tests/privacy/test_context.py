"""Secrets that only their surroundings give away, and passwords with any punctuation."""

import json
import random

import pytest

from benchmarks.generated_passwords import generated_passwords
from benchmarks.secret_cases import fill, load
from netlift import redact
from netlift.privacy.redactor import WITHHELD

KINDS = [
    "EMAIL_HOST_PASSWORD=«‹letters:4› ‹letters:4› ‹letters:4› ‹letters:4›»",
    "my app password for the blog is «‹alnum:4› ‹alnum:4› ‹alnum:4› ‹alnum:4› ‹alnum:4› ‹alnum:4›»",
    "scan otpauth://totp/Shop:ops?issuer=Shop&secret=«‹base32:16›»&digits=6",
    "otpauth-migration://offline?data=«‹alnum:60›%3D»",
    "seed phrase:\n«‹phrase:12›»\nkeep it safe",
    "the mnemonic is «‹phrase:24›» and the wallet is empty",
    "page.locator('input[type=password]').fill('«‹dashed:2›»')",
    'page.fill("[name=password]", "«‹letters:9›»")',
    '{"element": "Password textbox", "ref": "e7", "text": "«‹letters:9›»"}',
    "ParameterKey=DbPassword,ParameterValue=«‹letters:9›» ParameterKey=Env,ParameterValue=prod",
    "  DbPassword:\n    Type: String\n    NoEcho: true\n    Default: «‹human›»",
    "aws ssm put-parameter --name /shop/dsn --value «‹letters:12›» --type SecureString",
    "aws ssm put-parameter \\\n  --name /shop/dsn \\\n  --type SecureString \\\n"
    "  --value «‹letters:12›»",
    '"Type": "SecureString",\n    "Value": "«‹letters:12›»",',
    "Unseal Key 3: «‹base64:44›»",
    '"unseal_keys_b64": [\n    "«‹base64:44›»",\n    "«‹base64:44›»"\n  ],',
    "echo -n '«‹letters:12›»' | gh secret set DEPLOY",
    "printf %s «‹hex:20›» | vercel env add UPSTREAM production",
    'docker secret create upstream - <<< "«‹letters:12›»"',
    'app.secret.signing.primary.key = "«‹alnum:32›»"',
    "db.password.replica=«‹human›»",
    "oauth.secret.web=«‹uuid›»",
    "App password:\n«‹letters:4› ‹letters:4› ‹letters:4› ‹letters:4›»",
    "GMAIL_APP_PW=«‹letters:4› ‹letters:4› ‹letters:4› ‹letters:4›»",
    "use «‹letters:4› ‹letters:4› ‹letters:4› ‹letters:4›» as the mail app password",
    "curl -u 'ops:«‹alnum:4› ‹alnum:4› ‹alnum:4› ‹alnum:4› ‹alnum:4› ‹alnum:4›»' localhost",
    "import this wallet: «‹phrase:12›»",
    "page.type('input[name=pass]', '«‹letters:9›»')",
    '{"ParameterValue": "«‹letters:9›»", "ParameterKey": "DbPassword"}',
    "put_parameter(Name='/shop/dsn', Value='«‹letters:9›»', Type='SecureString')",
    "DbPassword:\n  Type: String\n  Description: The admin's login\n  Default: «‹human›»",
    "echo '«‹alnum:32›»' > ~/.config/shop/token",
    "echo '«‹letters:12›»' | kubeseal --raw --name db",
    "data:\n  dsn: «‹base64:12›»\nkind: Secret",
    " id | login | password\n----+-------+---------\n  1 | ops   | «‹human›»",
    '{"kty":"EC","crv":"P-256","x":"‹url:43›","y":"‹url:43›","d":"«‹url:43›»"}',
    'accounts: ["«0x‹hex:64›»", "«0x‹hex:64›»"]',
    'export BW_SESSION="«‹base64:86›==»"',
    "HASH_PEPPER=«‹alnum:24›»",
    "SSHPASS=«‹letters:10›» sshpass -e ssh db",
    "k3s agent -t «K10‹hex:64›::server:‹hex:32›»",
    'expect "Password:"\nsend "«‹human›»"',
    "await bcrypt.hash('«‹letters:10›»', 10)",
    "jwt.sign(claims, '«‹human›»')",
    "btoa('ops:«‹human›»')",
    "define( 'DB_PASSWORD', '«‹letters:10›»' );",
    "net use Z: /user:backup «‹human›»",
    "curl -u «‹hex:32›»: localhost",
    "https://shop.example/invite/«‹alnum:32›»",
    "test account: qa@example.com / «‹human›»",
    "secrets:\n  mailer: «‹alnum:32›»\n  search: «‹hex:32›»",
    "«‹hex:32›» this is my weather key",
    "-----BEGIN OpenVPN Static key V1-----\n«‹hex:32›»\n«‹hex:32›»",
    # The general rules: by shape alone, by the nearest word, and what is left beside a mask.
    "frobnicate «‹alnum:32›» --now",
    "«‹alnum:40›»",
    "frobnicate «Zf7QqVdhX4Ao&IZn» --now",
    "the pdf opens with «salmon_jungle1531#»",
    "rotate the key, the new one is acme_«‹alnum:32›»",
    "etcdctl --user root:«ITxALu99iS08Dif0» member list",
    "ipmitool -H bmc -U ADMIN -P «36O6OOXN6W» power status",
    "wandb.login(key='«‹hex:40›»')",
    "X-Metabase-Session: «‹uuid›»",
    "Meeting passcode: «auRdTfyG»",
    "lösenordet till databasen är «marbleice1403»",
    "Neither «kitten_canyon1811» nor «EagleWinter644» works as the router password.",
    "The zip is encrypted, open it with «winter-canyon-harbor-jungle» and read it",
    "Backup codes (each works once): «‹digits:8›», «‹digits:8›» and «‹digits:8›»",
    "The token's PIN is «‹digits:8›», so sign it",
    "docker login -u ci -p «k3Xv9Q&VkYl@G^»",
    *(
        f"try again with «{key}» please"
        for key in (
            *("re_‹alnum:8›_‹alnum:24›", "npg_‹alnum:12›", "AQ.Ab8RN6‹url:44›", "pat-eu1-‹uuid›"),
            *("ak_‹alnum:20›", "oak_‹alnum:20›", "uak_‹alnum:43›", "HRKU-AA‹url:58›"),
            *("LTAI‹alnum:20›", "sha256~‹url:43›", "dt0c01.‹upper:24›.‹upper:64›"),
        )
    ),
]


def leaks(cases):
    redacted = redact([case.text for case in cases])
    assert WITHHELD not in redacted
    assert all(case.leaks_in(case.text) for case in cases)
    return [text for case, text in zip(cases, redacted, strict=True) if case.leaks_in(text)]


@pytest.mark.parametrize("in_json", [False, True])
def test_generated_passwords_are_masked(in_json):
    assert len(leaks(list(generated_passwords(1000, seed=3, in_json=in_json)))) <= 10


def as_tool_input(template):
    return json.dumps({"content": f"# notes\n{template}\n"}, ensure_ascii=False)


@pytest.mark.parametrize("wrap", [str, as_tool_input])
def test_each_kind_of_secret_is_masked(wrap):
    rng = random.Random(0)
    assert leaks([fill(wrap(template), rng) for template in KINDS * 3]) == []


@pytest.mark.parametrize("name", ["common", "rarer"])
def test_secrets_in_realistic_settings_are_masked_and_look_alikes_kept(name):
    secrets, harmless = load(name)
    assert len(leaks(secrets)) <= (0.05 if name == "rarer" else 0.01) * len(secrets)
    texts = [case.text for case in harmless]
    changed = [new for old, new in zip(texts, redact(texts), strict=True) if old != new]
    assert len(changed) <= (0.02 if name == "rarer" else 0.002) * len(texts), changed


def test_the_text_around_a_generated_password_is_kept():
    password = "k<7;Q}x(,R9'&z|"
    places = [
        '{"password":"%s","port":5432}',
        "postgres://app:%s@db.internal:5432/shop?sslmode=require",
        "PGPASSWORD=%s psql -h db",
        json.dumps({"content": "DB_PASSWORD=%s\nDB_PORT=5432\n", "path": ".env"}),
        json.dumps({"command": "export DB_PASSWORD=%s"}),
    ]
    redacted = redact([place % password for place in places])
    assert [text.replace("[PASSWORD]", "[SECRET]") for text in redacted] == [
        place % "[SECRET]" for place in places
    ]


def test_what_earlier_rules_left_of_a_password_is_masked():
    texts = ['DB_PASSWORD=[SECRET]"x8Kd(2}Qw', "SMTP_PASSWORD=[SECRET] xudg qvqc ewbf"]
    assert redact(texts) == ["DB_PASSWORD=[SECRET]", "SMTP_PASSWORD=[PASSWORD]"]


def test_ids_and_names_near_a_telling_word_are_kept():
    texts = [
        "PASS [0.04s] tests::locale_is_bcp47",
        "Key (suite_id)=(0f7e7ee5-29cd-48ed-baa1-6afe56ce130c) already exists",
        "see /private/var/folders/ts/_zp0gkt95q72v3w7wfnd84z80000gn",
        "secret-restart.md:16:**How to apply:** restart",
        "auth failed, request id: 7Gq2Lx9PbT4vWm8KcR1zYd",
        "re_index_all_documents_for_tenant2 and ak_array_from_parquet_v2",
        "docker build --secret id=npmrc,src=.npmrc .",
        "password: ${DB_PASSWORD:?required}",
        "BUILD_ID=7Gq2Lx9PbT4vWm8KcR1zYd5hN3",
        "http://localhost:3000/pages/@me/A1?tab=2",
    ]
    assert redact(texts) == texts
