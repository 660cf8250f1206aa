"""Rules that override the network's labels on explicit phrases."""

import polars as pl

# Each is the whole turn, less punctuation and "please". Longer turns are left to the network.
_WHOLE_TURNS = {
    "confirm": (
        r"(?:(?:that|it|this) )?(?:works|worked|fixed it|did it|did the trick)(?: now)?"
        r"(?: thanks| thank you)?|(?:ok |okay )?(?:thanks|thank you|thx|many thanks)"
        r"|(?:that'?s |it'?s |looks )?perfect(?: thanks| thank you)?"
    ),
    "proceed": r"(?:ok |okay |yes )?(?:continue|proceed|go ahead|go on|keep going|carry on)|yes",
    "failure": (
        r"(?:(?:that|it|this)(?:'?s| is)? )?(?:still )?"
        r"(?:broken|wrong|failing|fails|not working|(?:does|did)(?:n'?t| not) work)"
        r"|(?:still )?(?:the )?same (?:error|problem|issue)"
    ),
    "correction": r"(?:no )?(?:(?:revert|undo)(?: that| it| this)?|stop)",
}
_NO = r"(?:no+|nope|nah|nein|non|não|нет|不对|不對|不行|違う)(?: no)*"
_RETRY = r"(?:(?:no|nope) )?(?:(?:try|do (?:it|that)) again|retry|redo(?: it| that)?)"
_APPROVAL = r"looks (?:good|great)|lgtm|(?:great|nice|excellent|awesome)(?: job| work)?"
_ASKS, _IS_UNFINISHED = pl.col("asks"), pl.col("is_unfinished")
# These judge a result. After a question they answer it, and after an outage they resume the work.
_WHOLE_TURNS_AFTER = (
    (_ASKS & ~pl.col("asks_for_verdict"), _NO, "other"),
    (_IS_UNFINISHED, _NO, "correction"),
    (pl.lit(True), _NO, "failure"),
    (~_IS_UNFINISHED, _RETRY, "failure"),
    (~_IS_UNFINISHED & ~_ASKS, _APPROVAL, "confirm"),
)
_REMINDER = (
    r"\b(?:i(?: have|'?ve)? (?:already |just )?told you|i(?: have|'?ve)? already (?:said|asked)"
    r"|(?:as|like) i (?:said|mentioned) (?:before|earlier))\b"
)
_PRAISE = r"^(?:very )?(?:nice|great|perfect|awesome|excellent)(?: job| work)?(?:[,.!]|$)"
_RULE_CONFIDENCE = 0.99
_EMPTY_TURN = {"intent": "other", "tone": "neutral", "reminder": False, "confidence": 0.0}
# Further into a long turn, such words are more likely quoted than meant.
_OPENING_CHARACTERS = 200


def apply_rules(turns: pl.DataFrame) -> pl.DataFrame:
    """Overrides the labels of a frame that also has the prepared `text` and `reply_facts`."""
    opening = pl.col("text").str.head(_OPENING_CHARACTERS).str.to_lowercase()
    opening = opening.str.replace_all("’", "'", literal=True)
    words = opening.str.replace_all(r"(?:[\s.,!。！]|\bplease\b)+", " ").str.strip_chars()
    always = ((pl.lit(True), phrases, intent) for intent, phrases in _WHOLE_TURNS.items())
    ruled = pl.coalesce(
        pl.when(applies, words.str.contains(f"^(?:{phrases})$")).then(pl.lit(intent))
        for applies, phrases, intent in (*always, *_WHOLE_TURNS_AFTER)
    )
    # A complaint that opens with such a word is sarcasm.
    is_praise = opening.str.contains(_PRAISE) & (pl.col("tone") == "neutral")
    labelled = turns.with_columns(
        intent=pl.coalesce(ruled, "intent"),
        tone=pl.when(is_praise).then(pl.lit("praise")).otherwise("tone"),
        reminder=pl.col("reminder") | opening.str.contains(_REMINDER),
        confidence=pl.when(ruled.is_null()).then("confidence").otherwise(_RULE_CONFIDENCE),
    )
    return labelled.with_columns(
        pl.when(pl.col("text") == "").then(pl.lit(value)).otherwise(name).alias(name)
        for name, value in _EMPTY_TURN.items()
    )
