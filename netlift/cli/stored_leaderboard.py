"""The default leaderboard, kept between commands until anything that it rests on changes."""

from contextlib import suppress
from typing import Any

import msgspec

from netlift.causal.ranking import OVERALL, rank_segments, ranking_frame
from netlift.causal.segment_units import columns_read
from netlift.cli.leaderboard_view import Outlook, outlook_for, show_ranking
from netlift.cli.output import say, show_frame
from netlift.core.fingerprints import code_digest, digest
from netlift.queries.segments import stored_segments
from netlift.settings.metrics import metrics_for, profile_weights
from netlift.stages.plan import Plan
from netlift.warehouse.damage import DamagedFile
from netlift.warehouse.home import CACHE_FOLDER, Home
from netlift.warehouse.partitions import published_days

_KEY = f"{CACHE_FOLDER}/leaderboard.json"


class _Stored(msgspec.Struct):
    fingerprint: str
    rows: list[dict[str, Any]]
    outlook: Outlook
    warnings: list[str]


def show_default_leaderboard(home: Home, output_format: str = "table") -> None:
    """`overall` over all stored days."""
    stored = _stored_or_fresh(home)
    results = ranking_frame(stored.rows)
    if output_format == "table":
        show_ranking(results, stored.outlook, home.config)
    else:
        show_frame(results, output_format)
    for warning in stored.warnings:
        say(warning)


def _stored_or_fresh(home: Home) -> _Stored:
    fingerprint = _fingerprint(home)
    with suppress(DamagedFile):
        stored = home.read_record(_KEY, _Stored)
        if stored and stored.fingerprint == fingerprint:
            return stored
    config = home.config
    parts = (m for m in metrics_for(config.metrics) if m.name in profile_weights(config.metrics))
    segments = stored_segments(home, columns=columns_read(parts))
    frame = segments.frame
    results = rank_segments(frame, config, metrics=[OVERALL], labelled=segments.labelled)
    outlook = outlook_for(results, frame, config)
    stored = _Stored(fingerprint, results.to_dicts(), outlook, segments.warnings)
    # Someone who may only read the home still gets the answer.
    with suppress(OSError):
        home.write_record(_KEY, stored)
    return stored


def _fingerprint(home: Home) -> str:
    plan = Plan(home)
    return digest(
        list(published_days(home.store, "segments").items()),
        [(day, plan.is_current("segments", day)) for day in plan.days],
        [(file.name, file.stat().st_mtime_ns) for file in sorted(home.labels_dir.glob("*"))],
        home.config,
        [code_digest(name) for name in ("causal", "cli", "metrics")],
    )
