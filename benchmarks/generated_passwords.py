"""Passwords as a password manager makes them, with all punctuation, where they get pasted."""

import json
import random
import shlex
import string
from collections.abc import Callable, Iterator
from urllib.parse import quote
from xml.sax.saxutils import escape

from benchmarks.secret_cases import ALNUM, Case

# Each place, and how a password is written there. `str` is a paste with nothing escaped.
PLACES: tuple[tuple[str, Callable[[str], str]], ...] = (
    ("postgres://app:‹›@db.internal:5432/shop", str),
    ("REDIS_URL=redis://:‹›@localhost:6379/0", str),
    ('engine = create_engine("mysql://app:‹›@db/shop")', str),
    ("amqp://app:‹›@broker/", lambda password: quote(password, safe="")),
    ("DB_PASSWORD=‹›", str),
    ("export SMTP_PASS=‹›", str),
    ("PGPASSWORD=‹› psql -h db", str),
    ("PGPASSWORD=‹› psql -h db", shlex.quote),
    ("spring.datasource.password=‹›", str),
    ("password = ‹›", str),
    ("db:\n  password: ‹›\n  port: 5432", str),
    ('password = "‹›"', str),
    ("ADMIN_PASSWORD='‹›'", str),
    ("connect(host='db', password=‹›, port=5432)", repr),
    ('{"user": "app", "password": ‹›, "port": 5432}', json.dumps),
    ('{"password":"‹›"}', str),
    ("login --password ‹› --yes", shlex.quote),
    ("mysql -u root -p‹› shop", shlex.quote),
    ("<password>‹›</password>", escape),
    ("the password is ‹›", str),
)


def generated_password(rng: random.Random) -> str:
    """12 to 32 printable characters, with at least one of each of the four classes."""
    classes = (string.ascii_lowercase, string.ascii_uppercase, string.digits, string.punctuation)
    characters = [rng.choice(each) for each in classes]
    characters += rng.choices(ALNUM + string.punctuation, k=rng.randint(8, 28))
    rng.shuffle(characters)
    return "".join(characters)


def generated_passwords(count: int, seed: int, *, in_json: bool = False) -> Iterator[Case]:
    """Cases that take the places in turn. `in_json` wraps each as a tool's input is stored."""
    rng = random.Random(seed)
    for index in range(count):
        place, write = PLACES[index % len(PLACES)]
        password = write(generated_password(rng))
        text = place.replace("‹›", password)
        if in_json:
            yield Case(json.dumps({"content": f"# db\n{text}\n"}), (json.dumps(password)[1:-1],))
        else:
            yield Case(text, (password,))
