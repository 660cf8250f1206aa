"""Made-up secrets and personal details, in the places where real ones leak into logs."""

import string
from dataclasses import dataclass
from random import Random

from netlift.demo.phrases import Call

ALPHANUMERIC = string.ascii_letters + string.digits


@dataclass(frozen=True)
class Leak:
    secret: str
    pasted: str
    call: Call


def draw_leak(rng: Random) -> Leak:
    def random_text(length: int, alphabet: str = ALPHANUMERIC) -> str:
        return "".join(rng.choices(alphabet, k=length))

    name = random_text(10, string.ascii_lowercase)
    cloud_key = "AKIA" + random_text(16, string.ascii_uppercase + "234567")
    password = random_text(16) + random_text(2, string.digits)
    secret, command, template = rng.choice(
        [
            (cloud_key, "env | grep AWS", "AWS_ACCESS_KEY_ID={}"),
            ("ghp_" + random_text(36), "cat .env", "GITHUB_TOKEN={}"),
            ("sk-proj-" + random_text(48), "tail -n 1 .env.local", "OPENAI_API_KEY={}"),
            (password, "printenv DATABASE_URL", "postgres://billing:{}@db.internal:5432/orders"),
            (f"{name}@mail.example", "git config user.email", "{}"),
            (name, "pwd", "/home/{}/projects/storefront"),
        ]
    )
    line = template.format(secret)
    return Leak(secret, f"From my own setup, if it helps: {line}", Call(command, stdout=line))
