"""A day of segments, reduced to the sums that the tests need."""

import zlib

import msgspec
import polars as pl

from netlift.alerts.settings import ATTRIBUTE_PREFIX, AlertSettings

# Users are hashed into groups. The groups are independent if the users are, and bound a day's size.
GROUPS = 128
# With more users of a model on a day, no test falls back on sessions.
_FEW_USERS = 30
_REQUEST_SIZES = (200, 1000)
_SOURCES = {"request_size": "opener_characters"}


def needed_columns(settings: AlertSettings) -> list[str]:
    facts = (_SOURCES.get(fact, fact.partition(".")[0]) for fact in settings.mix)
    columns = ("day", "model", "user_id", "session_id", *facts, *settings.tallied_metrics)
    return list(dict.fromkeys(columns))


def tally(segments: pl.DataFrame, settings: AlertSettings) -> pl.DataFrame:
    """A row per day, model, stratum and group, with each metric's `count` and `total`."""
    served = segments.drop_nulls("model")
    users = served["user_id"].fill_null(served["session_id"])
    facts = (_fact(served, name).fill_null("") for name in settings.mix)
    cells = served.with_columns(
        stratum=pl.concat_str(pl.lit(""), *facts, separator="\x1f"),
        user_group=_groups(users),
        session_group=_groups(served["session_id"]),
    ).with_columns(
        pl.col("session_group")
        * (pl.col("user_group").n_unique().over("day", "model") < _FEW_USERS)
    )
    keys = ("day", "model", "stratum", "user_group", "session_group")
    return (
        cells.group_by(keys)
        .agg(
            pl.struct(
                count=pl.col(metric).count(),
                # Sorted, so that the sum does not depend on the order of the rows.
                total=pl.col(metric).sort().sum().cast(pl.Float32),
            ).alias(metric)
            for metric in settings.tallied_metrics
        )
        .sort(keys)
    )


def _fact(segments: pl.DataFrame, name: str) -> pl.Series:
    if name == "request_size":
        sizes = segments[_SOURCES[name]]
        return (
            pl.select(pl.sum_horizontal(sizes >= size for size in _REQUEST_SIZES))
            .to_series()
            .cast(pl.String)
        )
    if not name.startswith(ATTRIBUTE_PREFIX):
        return segments[name]
    documents, key = segments["attributes"].fill_null("{}"), name.removeprefix(ATTRIBUTE_PREFIX)
    values = {text: str(msgspec.json.decode(text).get(key)) for text in documents.unique()}
    return documents.replace_strict(values, return_dtype=pl.String)


def _groups(ids: pl.Series) -> pl.Series:
    """Not by Polars' own hash, which changes between versions."""
    return pl.Series([zlib.crc32(text.encode()) % GROUPS for text in ids.to_list()], dtype=pl.UInt8)
