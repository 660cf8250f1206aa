"""Features of what a person typed, as Polars expressions."""

import polars as pl

# Scripts without spaces count a character as a word.
_WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\w--\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+"
_MIN_REPEATED_WORDS = 4
_MIN_SHARED_WORDS = 0.8
_MAX_TYPED_CHARACTERS = 400

_POLITE_REFUSAL = (
    r"(?i)\A\W*(?:(?:hm+|oh|ah|ok(?:ay)?|well|sorry|actually)\W+)*(?:"
    r"no\W+thank(?:s| you)|thank(?:s| you)\W+but\b|(?:nice|good) try\b|maybe later\b|"
    r"not (?:quite|exactly|really|now|right now)\b|i(?:['’]d| would) (?:rather|prefer)\b|"
    r"i(?:['’]ll| will) pass\b|i appreciate\b[^.!?\n]{0,60}\bbut\b|"
    r"that['’]?s not (?:quite|exactly|really)\b|"
    r"no\W+gracias|non\W+merci|nein\W+danke|não\W+obrigad|нет\W+спасибо|不用了|不了\W*谢谢|結構です"
    r")"
)
_PATH = r"(?:[\w.~-]+[/\\])+[\w-]+\.\w+|\b[\w-]{2,}\.(?:py|[jt]sx?|rs|go|java|md|json|ya?ml|toml)\b"
_LIST_ITEM = r"(?m)^\s*(?:[-*•]|\d{1,2}[.)])\s"
_CODE = r"(?m)```|[;{}]\s*$|^\s*(?:def|class|import|function|const|fn|func)\s"
_ERROR = r"Traceback \(most|\w(?:Error|Exception)\b|(?i:\berror(?:\[\w+\])?:)|\bpanic:|\bFAILED\b"

_LEADING_CD = r"\A\s*cd\s+\S+\s*(?:&&|;)"
_TRAILING_PIPES = r"(?:\s+2>&1|\s*\|\s*(?:head|tail)\b[^|;&]*)+\z"


def is_like_previous(text: pl.Expr, within: str) -> pl.Expr:
    """Whether a prompt has nearly the words of the one before it.

    Short prompts are habits, and output pasted twice is a failure that persists.
    """
    short = pl.when(text.str.len_chars() <= _MAX_TYPED_CHARACTERS).then(text)
    typed = pl.when(~short.str.contains(_ERROR)).then(text)
    words = typed.str.to_lowercase().str.extract_all(_WORD).list.unique()
    previous = words.shift()
    shared = words.list.set_intersection(previous).list.len()
    every = words.list.set_union(previous).list.len()
    is_alike = (shared >= _MIN_REPEATED_WORDS) & (shared >= _MIN_SHARED_WORDS * every)
    return (is_alike & (pl.col(within) == pl.col(within).shift())).fill_null(False)


def is_polite_refusal(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_POLITE_REFUSAL).fill_null(False)


def latest_prompt(typed: pl.Expr, within: str) -> dict[str, pl.Expr]:
    """The columns that `is_dictated` reads. Each prompt is prepared once, not per call."""
    forms = {"prompt": typed, "spaced_prompt": _spaced(typed)}
    return {name: form.forward_fill().over(within) for name, form in forms.items()}


def is_dictated(command: pl.Expr) -> pl.Expr:
    """Whether the prompt spells out the whole command. One word must be set off as code."""
    prompt, spaced_prompt = pl.col("prompt"), pl.col("spaced_prompt")
    core = command.str.replace(_LEADING_CD, "").str.replace(_TRAILING_PIPES, "").str.strip_chars()
    spaced_core = _spaced(core)
    is_spelled = pl.when(core.str.contains(r"\s")).then(
        spaced_prompt.str.contains(spaced_core, literal=True)
        & ~spaced_prompt.str.contains(spaced_core + "-", literal=True)
    )
    is_quoted = prompt.str.contains(pl.concat_str(pl.lit("`"), core, pl.lit("`")), literal=True)
    return ((core != "") & (is_spelled | is_quoted | (prompt == core))).fill_null(False)


def _spaced(text: pl.Expr) -> pl.Expr:
    """The text with quotes and closing punctuation as spaces, and a space at each end."""
    return (" " + text + " ").str.replace_all(r"""(?:[\s`"']|\b[.,!?:](?:\s|\z))+""", " ")


def opener_features(text: pl.Expr) -> dict[str, pl.Expr]:
    return {
        "opener_characters": text.str.len_chars(),
        "opener_lines": text.str.count_matches("\n", literal=True) + 1,
        "opener_paths": text.str.count_matches(_PATH),
        "opener_list_items": text.str.count_matches(_LIST_ITEM),
        "opener_has_code": text.str.contains(_CODE),
        "opener_has_error": text.str.contains(_ERROR),
        "opener_has_question": text.str.contains(r"[?？](?:\s|\z)"),
    }
