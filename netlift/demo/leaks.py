"""Made-up secrets and personal details, in the places where real ones leak into logs."""

import string
from random import Random

from netlift.demo.phrases import Call

ALPHANUMERIC = string.ascii_letters + string.digits


def draw_leak(rng: Random) -> tuple[str, Call]:
    """A secret, and a shell call that prints it."""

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
    return secret, Call(command, stdout=template.format(secret))
