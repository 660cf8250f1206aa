"""Model-written texts with one made-up sensitive value each, and code that must stay as it is.

Every value is assembled at run time, so that no scanner finds a key in the repository.
"""

import base64
import json
import random
import string
from collections.abc import Callable, Iterator
from typing import NamedTuple

ALNUM = string.ascii_letters + string.digits
UPPER = string.ascii_uppercase + string.digits
HEX = "0123456789abcdef"
URL_SAFE = ALNUM + "-_"
BASE64 = ALNUM + "+/"


class Planted(NamedTuple):
    kind: str
    text: str
    value: str

    def survives(self, redacted: str) -> bool:
        """Any eight characters in a row count, unless the text around the value has them too."""
        size, around = min(8, len(self.value)), self.text.replace(self.value, "")
        pieces = (self.value[start : start + size] for start in range(len(self.value) - size + 1))
        return any(piece in redacted and piece not in around for piece in pieces)


class Values(random.Random):
    def chars(self, alphabet: str, count: int) -> str:
        return "".join(self.choices(alphabet, k=count))

    def shaped(self, *shapes: str) -> str:
        """# is a digit, and ? a capital."""
        fill = {"#": string.digits, "?": "ABCEGHJKLMNPRSTW"}
        return "".join(self.choice(fill.get(sign, sign)) for sign in self.choice(shapes))

    def provider_key(self) -> str:
        prefix, alphabet, count = self.choice(KEY_SHAPES)
        return prefix + self.chars(alphabet, count)

    def jwt(self) -> str:
        parts = ({"alg": "HS256", "typ": "JWT"}, {"sub": self.chars(ALNUM, 9), "iat": 1})
        encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in parts]
        return ".".join([*(part.rstrip("=") for part in encoded), self.chars(URL_SAFE, 43)])

    def token(self) -> str:
        return self.chars(*self.choice([(ALNUM, 24), (HEX, 32), (HEX, 64), (URL_SAFE, 43)]))

    def password(self) -> str:
        first, second = self.sample(["tiger", "maple", "orbit", "velvet", "canyon", "pickle"], 2)
        return self.choice(
            [
                f"{first}{second}{self.randrange(10, 99)}",
                f"{first.title()}{self.randrange(1990, 2030)}{self.choice('!#@*')}",
                f"{first.title()}{self.choice('@#$%^*')}{second}{self.randrange(9)}",
                f"{first}-{second}-{self.randrange(100, 999)}",
                f"{first}{second}",
                self.chars(ALNUM, 14),
                self.chars(ALNUM, 4) + self.chars(ALNUM + "!@#%^*+", 12),
            ]
        )

    def login(self) -> str:
        return self.choice(["mkowalsk", "ana.ferrao", "tnguyen7", "Rasheed", "zoë_k", "li-xiaom"])

    def email(self) -> str:
        domain = self.choice(["example.com", "mail.example.co.uk", "my-firm.example", "x9.test"])
        return f"{self.login()}{self.choice(['', '+ci', '.work'])}@{domain}"

    def phone(self) -> str:
        return self.shaped(
            *("+1 415 555 ####", "(212) 555-####", "646-555-####", "+1-303-555-####"),
            *("+44 20 7946 ####", "+49 30 #######", "+33 6 ## ## ## ##", "+8613#########"),
            *("+91 98### #####", "+55 (11) 9####-####", "415.555.####", "07700 900###"),
            *("+81-3-####-####", "415 555 ####", "+44 (0)161 496 ####"),
        )

    def card(self) -> str:
        prefix, size = self.choice([("4", 16), ("52", 16), ("2221", 16), ("37", 15), ("6011", 16)])
        body = prefix + self.chars(string.digits, size - len(prefix) - 1)
        total = sum(sum(divmod(int(d) * (2 - i % 2), 10)) for i, d in enumerate(body[::-1]))
        number = body + str(-total % 10)
        cuts = [0, 4, 10, 15] if size == 15 else [0, 4, 8, 12, 16]
        groups = [number[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007
        return self.choice(["", " ", "-"]).join(groups)

    def iban(self) -> str:
        country, shape = self.choice(
            [
                ("DE", "#" * 18),
                ("GB", "????" + "#" * 14),
                ("FR", "#" * 23),
                ("NL", "????" + "#" * 10),
            ]
        )
        account = self.shaped(shape)
        check = 98 - int("".join(str(int(sign, 36)) for sign in f"{account}{country}00")) % 97
        number = f"{country}{check:02}{account}"
        return self.choice(["", " "]).join(number[i : i + 4] for i in range(0, len(number), 4))

    def national_id(self) -> str:
        return self.shaped(
            *("5##-4#-1###", "??######C", "?? ## ## ## A", "###.###.###-##"),
            *("11010519850#1####X".replace("0#1", "031"), "85031#-1######"),
        )

    def address(self) -> str:
        return self.shaped("52.1#.2#.1##", "93.184.21#.3#", "81.2.69.1#", "2a03:28##:f1#c::2#de")


KEY_SHAPES = (
    *(("sk-ant-api03-", URL_SAFE, 95), ("sk-proj-", URL_SAFE, 120), ("sk-", ALNUM, 48)),
    *(("sk-or-v1-", HEX, 64), ("AKIA", UPPER, 16), ("ASIA", UPPER, 16), ("AIza", URL_SAFE, 35)),
    *(("ghp_", ALNUM, 36), ("gho_", ALNUM, 36), ("github_pat_", ALNUM + "_", 82)),
    *(("glpat-", URL_SAFE, 20), ("xoxb-1234567-", ALNUM, 24), ("sk_live_", ALNUM, 24)),
    *(("hf_", ALNUM, 34), ("npm_", ALNUM, 36), ("pypi-AgEI", URL_SAFE, 70), ("gsk_", ALNUM, 52)),
    *(("xai-", ALNUM, 80), ("ya29.", URL_SAFE, 90), ("dop_v1_", HEX, 64), ("dapi", HEX, 32)),
    *(("shpat_", HEX, 32), ("hvs.", URL_SAFE, 60), ("r8_", ALNUM, 37), ("whsec_", ALNUM, 32)),
    *(("sk-", URL_SAFE, 22), ("lin_api_", ALNUM, 40), ("dckr_pat_", URL_SAFE, 27)),
)
ANYWHERE = (
    *("{}", "use {} for now", "it is {}.", "({})", "'{}'", "value={}&next=1", "a,{},b"),
    *("first line\n{}\nlast line", "\t{}", "| 3 | {} |", "`{}`", "x: [{}]", "- {}"),
)
TOKEN_PLACES = (
    *("export SERVICE_TOKEN={}", 'api_key = "{}"', "apiKey: '{}',", '{{"client_secret": "{}"}}'),
    *("curl -H 'Authorization: Bearer {}' localhost", "Authorization: Basic {}", "X-Api-Key: {}"),
    *(
        "Cookie: theme=dark; sid={}",
        "Set-Cookie: session={}; Path=/; HttpOnly",
        "run --token {} -v",
    ),
    *("https://example.com/v1?access_token={}&page=2", "aws_secret_access_key = {}"),
    *("//localhost/:_authToken={}", "https://{}@example.com/team/repo.git", "my api key is {}"),
    *("AccountName=files;AccountKey={};Suffix=x", "here is the token: {}", "PRIVATE-TOKEN: {}"),
    *("aws configure set aws_secret_access_key {}", 'os.environ["DD_APP_KEY"] = "{}"'),
    *('os.getenv("API_KEY", "{}")', "use the token {} to log in", "| API key | {} |"),
)
PASSWORD_PLACES = (
    *("postgres://app:{}@db.internal:5432/shop", "redis://:{}@localhost:6379", "DB_PASSWORD={}"),
    *("mysql -u root -p{} shop", "login --password {} --yes", "login --password={}"),
    *(
        'password = "{}"',
        "password: {}",
        '{{"user": "app", "password": "{}"}}',
        "PGPASSWORD={} psql",
    ),
    *(
        "connect(host='db', passwd='{}')",
        "Server=db;User Id=sa;Password={};",
        "sshpass -p '{}' ssh db",
    ),
    *(
        "curl -u admin:{} localhost",
        "my password is {}",
        "the password for the staging db is {}, ok?",
    ),
    *("I changed the password to {} yesterday", "log in as admin with password {}"),
    *("CREATE USER app WITH PASSWORD '{}';", "<password>{}</password>", "spring.mail.password={}"),
    *("- name: DB_PASSWORD\n  value: {}", "docker login -u ci -p {} localhost", "密码是{}，请保密"),
    *("user: admin, pass: {}", "**Password:** {}", "HTTPBasicAuth('admin', '{}')"),
)
HOME_PLACES = (
    *("/home/{}/src/app.py", "cd /Users/{}", "C:\\Users\\{}\\AppData\\Local", "c:/users/{}/code"),
    *("/mnt/c/Users/{}/Desktop", "file:///Users/{}/a.html", "PATH=/usr/bin:/home/{}/bin"),
    *('File "/home/{}/x.py", line 3', "-rw-r--r--  1 {}  staff  12 Jan  3 a.txt"),
    *("\\\\wsl$\\Ubuntu\\home\\{}\\app", "{}@laptop:~/code$ ls"),
)
HIDING: dict[str, Callable[[str], str]] = {
    "plain": lambda text: text,
    "json": lambda text: json.dumps({"output": f"done\n{text}\nbye"}),
    "nested json": lambda text: json.dumps({"body": json.dumps({"log": [f"ok\t{text}"]})}),
    "colour": lambda text: f"\x1b[1;32m{text}\x1b[0m",
    "escaped colour": lambda text: json.dumps(f"\x1b[31m{text}\x1b[0m"),
    "cjk": lambda text: f"请看这里{text}然后重试" if "/" not in text[-12:] else f"请看{text}，好",
}


def private_key(values: Values) -> tuple[str, str]:
    """A key that is whole, or lacks its start, its end or both; and one line of its data."""
    label = values.choice(["RSA ", "EC ", "OPENSSH ", "ENCRYPTED ", ""]) + "PRIVATE KEY-----"
    data = [values.chars(BASE64, 70 if "SSH" in label else 64) for _ in range(6)]
    lines = [f"-----BEGIN {label}", *data, values.chars(BASE64, 10) + "==", f"-----END {label}"]
    lines = values.choice([lines, lines[:5], lines[2:], lines[2:5]])
    margin = values.choice(["", "", "    ", "+", "    12\t"])
    return "\n".join(margin + line for line in lines), data[2]


def planted(count: int, seed: int) -> Iterator[Planted]:
    values = Values(seed)
    kinds = [
        ("provider key", values.provider_key, ANYWHERE + TOKEN_PLACES),
        ("jwt", values.jwt, ANYWHERE),
        ("other token", values.token, TOKEN_PLACES),
        ("password", values.password, PASSWORD_PLACES),
        ("email", values.email, ANYWHERE),
        ("phone", values.phone, ANYWHERE),
        ("card", values.card, ANYWHERE),
        ("iban", values.iban, ANYWHERE),
        ("national id", values.national_id, ANYWHERE),
        ("ip address", values.address, ANYWHERE),
        ("login name", values.login, HOME_PLACES),
    ]
    for index in range(count):
        if index % (len(kinds) + 1) == len(kinds):
            kind, (text, value) = "private key", private_key(values)
        else:
            kind, make, places = kinds[index % (len(kinds) + 1)]
            value = make()
            text = values.choice(places).format(value)
        hidden = values.choice(list(HIDING.values()))(text)
        # JSON writes letters outside ASCII as escapes.
        spellings = [value, json.dumps(value)[1:-1], json.dumps(json.dumps(value))[3:-3]]
        yield Planted(kind, hidden, next(spelling for spelling in spellings if spelling in hidden))


HARMLESS = (
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 (HEAD -> main)",
    "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    "id 123e4567-e89b-12d3-a456-426614174000 and 41111111-1111-1111-a456-426614174000",
    "2026-03-01T09:00:04.123456+01:00 12:30:45 1772355604123 1772355604123456",
    "2026-03-01 09:00:04 +0100, took 1234.567891 s",
    "version 1.2.3.4, v10.0.19041.1, numpy==2.4.6, Chrome/120.0.0.0, lib-4.12.0.1.jar",
    "std::vector<a::b> x; Vec::<u8>::new(); a[::2]; p::before; dead::beef",
    "http://127.0.0.1:8080 0.0.0.0 ::1 192.168.1.10 10.0.0.7 255.255.255.0 fe80::1",
    "token = get_token()",
    "password = request.form['password']",
    "self.api_key = api_key",
    "connect(password=password, token=self.token)",
    "def login(user: str, password: str, token: Optional[str] = None):",
    "const token = await fetchToken(user);",
    "secret = os.environ['SECRET']; apiKey: process.env.API_KEY",
    'export API_KEY=$API_KEY TOKEN="${GITHUB_TOKEN}" PASSWORD=$(cat file)',
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "API_KEY=your-api-key-here",
    'curl -H "Authorization: Bearer $TOKEN" localhost',
    "postgres://app:${DB_PASSWORD}@db/shop",
    "max_tokens=4096, eos_token='</s>', sort_key='created_at', key=lambda row: row.id",
    'if password == "":',
    'password = input("Password: ")',
    "The password is incorrect. The token is expired, and the key is missing.",
    "Add a password reset page, and make the password field required",
    "no, the password is still being logged in plain text",
    "the password is hashed with bcrypt; the key to success is testing",
    "--- PASS: TestLogin2FA (0.31s)",
    "PWD=/srv/app",
    "fix the login bug from 3fa9c2e with PBKDF2PasswordHasher and the secrets OAuth2Client",
    '<input type="password" value={password} /> SECRET_KEY=load(path)',
    "mkdir -p build && ssh -p 2222 host && docker run -p 8080:80 -u 1000:1000 app",
    "git clone git@github.com:team/repo.git",
    "npm i @types/node@20.1.0 react@latest; icon@2x.png; actions/checkout@v4",
    "claude-3-5-sonnet@20240620 us.anthropic.claude-opus-4-1-20250805-v1:0",
    "@pytest.mark.parametrize('a', [1]); +@app.route('/'); y = w@self.x",
    "src/pages/home/Index.tsx https://example.com/home/about /Users/Shared/x",
    "pip install scikit-learn; task-management-dashboard-component-v2; disk-usage-monitoring-tool",
    "@@ -1234,10 +1234,12 @@ +123456789",
    "-rw-r--r-- 1 root root 4096 Jan  3 12:00 a.txt",
    '"jsonwebtoken": "^9.0.2", "integrity": "sha512-' + "aB3" * 28 + '=="',
    "toolu_01A09q90qw90lq917835lq9 msg_013Zva2CMHLNnXjNJJKqJ2EF call_Ab12Cd34Ef56Gh78Ij90Kl12",
    'if line.startswith("-----BEGIN RSA ' + 'PRIVATE KEY-----"):',
)
