"""The part of a session that the judge is shown for each follow-up."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from netlift.judge.blinding import without_model_names
from netlift.judge.prompt import Exchange
from netlift.metrics.actions import is_edit
from netlift.metrics.timeline import Timeline
from netlift.privacy.api import without_surrogates
from netlift.privacy.redactor import redact_texts
from netlift.settings.models import ModelSettings
from netlift.settings.privacy import PrivacySettings

# The characters kept from the start and the end of each text. A reply ends with what it offers.
_KEPT = {
    "second_last_prompt": (400, 200),
    "last_prompt": (700, 300),
    "agent_said": (400, 1100),
    "user_said": (1300, 700),
}


def exchanges_of_turns(
    events: pl.DataFrame,
    turns: pl.DataFrame,
    privacy: PrivacySettings,
    models: Mapping[str, ModelSettings],
) -> pl.DataFrame:
    """Those of the turns that have text, each with the fields of an `Exchange`.

    `events` holds their whole sittings. An exchange depends on no other sitting, so it is the
    same in a sample as in the pipeline.
    """
    if events.is_empty():
        return turns.clear().with_columns(**dict.fromkeys(Exchange._fields, pl.lit(None)))
    with Timeline(events) as timeline:
        contexts = _contexts(timeline.events)
    rows = turns.join(contexts, on="event_id", maintain_order="left")
    return _shown(rows, privacy, models).drop("names")


def exchanges_of_texts(
    texts: Sequence[str],
    replies: Sequence[str | None],
    privacy: PrivacySettings,
    models: Mapping[str, ModelSettings],
) -> pl.DataFrame:
    """The fields of an `Exchange` for each text that is not blank, with its index as `row`."""
    given = {"user_said": texts, "agent_said": replies}
    rows = pl.DataFrame(
        {name: [text and without_surrogates(text) for text in of] for name, of in given.items()},
        schema=dict.fromkeys(given, pl.String),
    )
    unknown = ("last_prompt", "second_last_prompt", "agent_did", "names")
    rows = rows.with_row_index("row").with_columns(
        **dict.fromkeys(unknown, pl.lit(None, pl.String))
    )
    return _shown(rows, privacy, models).drop("names")


def messages(exchanges: pl.DataFrame) -> list[str]:
    return [Exchange(*row).message() for row in exchanges.select(Exchange._fields).iter_rows()]


def _contexts(events: pl.DataFrame) -> pl.DataFrame:
    """Each prompt among a timeline's events, with the prompts and the work before it."""
    role, is_prompt = pl.col("role"), pl.col("is_prompt")
    is_main = pl.col("agent_id").is_null()
    is_step = is_main & role.is_in(("assistant", "tool"))
    # A reply begins at the first step after a prompt, so prompts in a row answer the same one.
    follows_prompt = pl.when(is_prompt | is_step).then(is_prompt).forward_fill().shift()
    begins_reply = is_step & follows_prompt.fill_null(False)
    has_words = pl.col("text").str.contains(r"\S")

    def so_far(flag: pl.Expr) -> pl.Expr:
        return flag.fill_null(False).cum_sum().over("sitting", "reply")

    is_stopped = so_far(is_main & pl.col("feedback").is_in(("interrupt", "reject"))) > 0
    names = events.group_by("sitting").agg(
        names=pl.col("model").append(pl.col("model_raw")).unique().sort().str.join("\n")
    )
    prompt = pl.coalesce("prompt", "text")
    return (
        events.with_columns(reply=begins_reply.cum_sum().over("sitting"))
        .with_columns(
            agent_said=pl.when(is_main, role == "assistant", has_words)
            .then("text")
            .forward_fill()
            .over("sitting", "reply"),
            agent_did=pl.format(
                "tool calls: {}, of which file edits: {}{}",
                so_far(role == "tool"),
                so_far((role == "tool") & is_edit()),
                pl.when(is_stopped).then(pl.lit("; the user stopped it")).otherwise(pl.lit("")),
            ),
        )
        .filter(is_prompt)
        .join(names, on="sitting", maintain_order="left")
        .select(
            *("event_id", "names", "agent_did", "agent_said"),
            user_said="text",
            last_prompt=prompt.shift().over("sitting"),
            second_last_prompt=prompt.shift(2).over("sitting"),
        )
    )


def _shown(
    rows: pl.DataFrame, privacy: PrivacySettings, models: Mapping[str, ModelSettings]
) -> pl.DataFrame:
    """Redacts, blinds and shortens the texts, in that order, since a cut would hide a match.

    Stored text is redacted again because the privacy settings may have become stricter.
    """
    rows = rows.filter(pl.col("user_said").str.contains(r"\S"))
    rows = rows.with_columns(
        redact_texts(rows[name], privacy.for_column("text")).texts.alias(name) for name in _KEPT
    )
    configured = [name for key, model in models.items() for name in (key, *model.aliases)]
    parts = [
        part.with_columns(_blinded([*configured, *(part["names"][0] or "").split("\n")]))
        for part in rows.partition_by("names")
    ]
    earlier = pl.concat_list("second_last_prompt", "last_prompt").list.drop_nulls()
    return (
        pl.concat([rows.clear(), *parts])
        .with_columns(earlier_prompts=pl.when(earlier.list.len() > 0).then(earlier))
        .drop("second_last_prompt", "last_prompt")
    )


def _blinded(names: Sequence[str]) -> Iterable[pl.Expr]:
    for column, (first, last) in _KEPT.items():
        text = without_model_names(pl.col(column), names)
        ends = pl.concat_str(text.str.head(first), pl.lit(" [...] "), text.str.tail(last))
        yield pl.when(text.str.len_chars() > first + last).then(ends).otherwise(text).alias(column)
