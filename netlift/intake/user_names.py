"""The ways in which a user's name may be written. Only hashes are stored, so each must be tried."""

import re
from collections.abc import Iterator
from itertools import chain, combinations, islice, product

from netlift.intake.tables import UUID_PATTERN

_MAX_SPELLINGS = 2**18
_MAX_USUAL_SPELLINGS = 3**6
_MAX_WORDS = 8
# A shorter name inside another word is likely chance, as ada is in Canada.
_MIN_LETTERS_INSIDE = 5
_MAX_LETTERS_INSIDE = 40
# A run of digits, or of letters up to the next capital. Masks and UUIDs are passed over.
_WORD = re.compile(rf"\[[A-Z_]+\]|{UUID_PATTERN}|(\d+|[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z]*)")


def usual_cases(name: str) -> set[str]:
    """The name as given, and with each word in lower case, in upper case or capitalised."""
    words = re.split(r"([^\W\d_]+)", name)
    cases = product(*(sorted({word.lower(), word.upper(), word.title()}) for word in words))
    return {name, name.lower(), name.title(), *map("".join, islice(cases, _MAX_USUAL_SPELLINGS))}


def letter_cases(name: str) -> Iterator[str]:
    """Every letter case of a name of up to 18 letters; of a longer one, the likeliest."""
    lower = list(name.lower())
    letters = [place for place, letter in enumerate(lower) if letter != letter.upper()]
    capitals = chain.from_iterable(combinations(letters, n) for n in range(len(letters) + 1))
    yield from usual_cases(name)
    for places in islice(capitals, _MAX_SPELLINGS):
        spelling = lower.copy()
        for place in places:
            spelling[place] = lower[place].upper()
        yield "".join(spelling)


def bare_name(name: str) -> str:
    """A name without case or punctuation, which a file's name may change."""
    return "".join(filter(str.isalnum, name.casefold()))


def possible_names(file_name: str) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch of a file's or a folder's name that may be a user's."""
    words = [match.span() for match in _WORD.finditer(file_name) if match[1]]
    for number, (start, end) in enumerate(words):
        yield from ((start, last) for _, last in words[number : number + _MAX_WORDS])
        if not file_name[start].isdigit() and end - start <= _MAX_LETTERS_INSIDE:
            inside = combinations(range(start, end + 1), 2)
            yield from (span for span in inside if span[1] - span[0] >= _MIN_LETTERS_INSIDE)
