"""A day of segments, reduced to the sums that the tests need."""

import zlib

import msgspec
import polars as pl

from netlift.settings.alerts import ATTRIBUTE_PREFIX, AlertSettings

# Users are hashed into groups. The groups are independent if the users are, and bound a day's size.
GROUPS = 128
# With more users of a model on a day, no test falls back on sessions.
_FEW_USERS = 30
_REQUEST_SIZES = (200, 1000)
_SOURCES = {"request_size": "opener_characters"}
# Summed as whole numbers, so that the order of the rows cannot matter.
_PARTS = 1_000_000
_KEYS = ("day", "model", "stratum", "user_group", "session_group")


def needed_columns(settings: AlertSettings) -> list[str]:
    facts = (_SOURCES.get(fact, fact.partition(".")[0]) for fact in settings.mix)
    columns = ("day", "model", "user_id", "session_id", *facts, *settings.tallied_metrics)
    return list(dict.fromkeys(columns))


def tally(segments: pl.DataFrame, settings: AlertSettings) -> pl.DataFrame:
    """A row per day, model, stratum and group, with each metric's `count` and `total`."""
    served, metrics = segments.drop_nulls("model"), settings.tallied_metrics
    facts = (_fact(served, name).fill_null("").alias(name) for name in dict.fromkeys(settings.mix))
    strata = served.with_columns(stratum=pl.concat_str(pl.lit(""), *facts, separator="\x1f"))
    users = served["user_id"].fill_null(served["session_id"])
    has_few_users = pl.col("user_group").n_unique().over("day", "model") < _FEW_USERS
    cells = served.with_columns(
        (pl.col(metrics) * _PARTS).round().cast(pl.Int64),
        stratum=_hashes(strata["stratum"]),
        user_group=(_hashes(users) % GROUPS).cast(pl.UInt8),
        session_group=(_hashes(served["session_id"]) % GROUPS).cast(pl.UInt8),
    ).with_columns(pl.col("session_group") * has_few_users)
    sums = (
        pl.struct(
            count=pl.col(metric).count(), total=(pl.col(metric).sum() / _PARTS).cast(pl.Float32)
        ).alias(metric)
        for metric in metrics
    )
    return cells.group_by(_KEYS).agg(sums).sort(_KEYS).cast({"model": pl.Categorical})


def _fact(segments: pl.DataFrame, name: str) -> pl.Series:
    if name == "request_size":
        size_class = pl.sum_horizontal(pl.col(_SOURCES[name]) >= size for size in _REQUEST_SIZES)
        return segments.select(size_class.cast(pl.String)).to_series()
    if not name.startswith(ATTRIBUTE_PREFIX):
        return segments[name]
    documents, key = segments["attributes"].fill_null("{}"), name.removeprefix(ATTRIBUTE_PREFIX)
    values = {text: str(msgspec.json.decode(text).get(key)) for text in documents.unique()}
    return documents.replace_strict(values, return_dtype=pl.String)


def _hashes(texts: pl.Series) -> pl.Series:
    """The CRC-32 of each text. Polars' own hash changes between versions."""
    return pl.Series(list(map(zlib.crc32, texts.cast(pl.Binary).to_list())), dtype=pl.UInt32)
