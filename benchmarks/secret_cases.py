"""Secrets in realistic settings, and harmless look-alikes, with values drawn from a seed."""

import random
import re
import string
import tomllib
import uuid
from dataclasses import dataclass
from pathlib import Path

SETS = Path(__file__).with_name("secret_sets")
ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "base32": string.ascii_uppercase + "234567",
    "base64": ALNUM + "+/",
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "letters": string.ascii_lowercase,
    "lower": string.ascii_lowercase + string.digits,
    "mixed": string.ascii_letters,
    "upper": string.ascii_uppercase + string.digits,
    "url": ALNUM + "-_",
}
WORDS = """anchor bamboo canyon dolphin eagle fabric garlic harbor island jungle kitten lemon marble
noodle orange pepper rabbit salmon tunnel umbrella velvet walnut winter zebra oak fox
ice""".split()  # noqa: SIM905
SLOT = re.compile(r"‹(\w+)(?::(\d+))?›")
MASK = re.compile(r"\[[A-Z_]+\]")
# A shorter run of a secret can turn up by chance.
TELLING_RUN = 6


@dataclass(frozen=True)
class Case:
    """A text, and the secret values in it."""

    text: str
    secrets: tuple[str, ...] = ()

    def leaks_in(self, redacted: str) -> bool:
        """Whether any six characters in a row of a secret are left."""
        public, redacted = self.text, MASK.sub("\0", redacted)
        for secret in self.secrets:
            public = public.replace(secret, "\0")
        runs = (
            secret[start : start + TELLING_RUN]
            for secret in self.secrets
            for start in range(max(1, len(secret) - TELLING_RUN + 1))
        )
        return any(run in redacted and run not in public for run in runs)


def draw(rng: random.Random, kind: str, length: int) -> str:
    """A fake value of one kind."""
    match kind:
        case "uuid":
            return str(uuid.UUID(int=rng.getrandbits(128), version=4))
        case "phrase" | "dashed":
            return (" " if kind == "phrase" else "-").join(rng.sample(WORDS, length))
        case "password":
            return "".join(rng.choices(ALNUM + "!@#$%^&*", k=rng.randint(14, 24)))
        case "human":
            first, second = rng.sample(WORDS, 2)
            words = rng.choice(
                [first + second, first.title() + second.title(), f"{first}_{second}"]
            )
            return f"{words}{rng.randint(1, 2030)}{rng.choice(['', '', '!', '#', '$'])}"
    return "".join(rng.choices(ALPHABETS[kind], k=length))


def fill(template: str, rng: random.Random) -> Case:
    """The case that a template gives, with every slot drawn."""
    text = SLOT.sub(lambda slot: draw(rng, slot[1], int(slot[2] or 0)), template)
    return Case(re.sub("[«»]", "", text), tuple(re.findall("«(.*?)»", text, re.DOTALL)))


def load(name: str, seed: int = 0) -> tuple[list[Case], list[Case]]:
    """A set's cases with secrets, and its harmless ones."""
    rng = random.Random(seed)
    templates = tomllib.loads((SETS / f"{name}.toml").read_text(encoding="utf-8"))
    secrets, harmless = ([fill(t, rng) for t in templates[key]] for key in ("secrets", "harmless"))
    return secrets, harmless
