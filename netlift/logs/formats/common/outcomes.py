"""Results and ratings that a log states outright."""

import re
from typing import Any

from netlift.logs.json_values import as_name, first

_OUTCOME_NAMES = ("outcome", "resolved", "success", "task_success", "passed", "reward")
_RATING_NAME = re.compile(r"(?:user.?)?(?:feedback|rating|thumbs?(?:.?up)?(?:.?down)?)", re.I)
_WORDS = {
    **dict.fromkeys(("up", "thumbsup", "positive", "like", "good", "true", "1", "1.0"), "up"),
    **dict.fromkeys(("down", "thumbsdown", "negative", "dislike", "bad", "false"), "down"),
    **dict.fromkeys(("0", "0.0", "-1", "-1.0"), "down"),
}


def outcome_of(*places: Any) -> float | None:
    """The first result, from 0 to 1, in any of these objects."""
    for place in places:
        value = first(place, *_OUTCOME_NAMES)
        if isinstance(value, int | float) and 0 <= value <= 1:
            return float(value)
    return None


def task_id_of(*places: Any) -> str | None:
    names = (as_name(first(place, "instance_id", "task_id", "task_name")) for place in places)
    return next(filter(None, names), None)


def is_score_name(name: str) -> bool:
    return name.lower() in _OUTCOME_NAMES or _RATING_NAME.fullmatch(name) is not None


def thumbs_rating(name: str, value: Any) -> str | None:
    """`up` or `down`, if a score of this name is a user's and the value is on a scale of two."""
    if not _RATING_NAME.fullmatch(name) or not isinstance(value, str | int | float):
        return None
    # A rating of 1 may be one star of five.
    if "rating" in name.lower() and not isinstance(value, bool) and value in (0, 1, "0", "1"):
        return None
    return _WORDS.get(re.sub(r"[ _]|(?<=s)-", "", str(value).lower()))
