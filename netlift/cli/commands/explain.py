"""Show how a session adds up to its metrics, or the sessions behind a metric.

With SESSION: the desensitized timeline, with labels, verdicts and task boundaries.
With --metric: the segments that have that metric, worst first.
"""

import argparse
from typing import Any

from netlift.cli import options
from netlift.cli.output import say, show, show_frame, show_table
from netlift.core.errors import InputError
from netlift.core.metrics import EXCELLENT_STEERABILITY, Metric
from netlift.settings.metrics import metrics_for

_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("session", nargs="?", metavar="SESSION", help="an id, or a part of one")
    subject.add_argument("--metric", metavar="M", help="list the segments behind this metric")
    parser.add_argument(
        "--full", action="store_true", help="whole texts, outputs and system events"
    )
    listing = parser.add_argument_group("with --metric")
    listing.add_argument("--model")
    listing.add_argument("--task-type", metavar="T")
    options.add_task_kind(listing)
    options.add_count(
        listing,
        "--limit",
        None,
        f"rows to show (default: {_LISTED} in a table, all in json and csv)",
    )
    options.add_period(parser)
    options.add_format(parser)


def run(args: argparse.Namespace) -> None:
    filters = (args.model, args.task_type, args.task_kind, args.limit, args.first, args.last)
    if args.session is None:
        _list_segments(args)
    elif any(filters) or args.format != "table":
        raise InputError(
            "--model, --task-type, --task-kind, --limit, --from, --to and --format need --metric"
        )
    else:
        _explain_session(args)


def _list_segments(args: argparse.Namespace) -> None:
    from netlift.queries.sessions import find_metric, segments_behind, segments_with

    home = options.open_home(args)
    metric = find_metric(args.metric, home.config)
    stored = options.segments_in_period(home, args).of_task_kind(args.task_kind)
    segments = segments_with(stored, model=args.model, task_type=args.task_type)
    behind = segments_behind(metric, segments)
    shown = behind.head(args.limit or (_LISTED if args.format == "table" else behind.height))
    show_frame(shown, args.format)
    say(f"{behind.height} of {segments.height} segments have {metric.name}; {shown.height} shown.")


def _explain_session(args: argparse.Namespace) -> None:
    from netlift.explain.annotated_events import annotated_events
    from netlift.explain.session_timeline import segment_lines, with_requests_first
    from netlift.intent.classifier import Classifier
    from netlift.queries.sessions import find_session, session_tables

    home = options.open_home(args)
    options.warn_of_missing_days(home)
    session_id = find_session(home, args.session)
    stored, is_current = session_tables(home, session_id)
    if not is_current:
        say("This session's tables are out of date and may not add up. Run: netlift run")
    events = annotated_events(stored, Classifier(home.config.intent, home.cache_dir), home.config)
    events = with_requests_first(events)
    show(f"Session {session_id}")
    for segment in stored.segments.sort("started_at", "segment_id").to_dicts():
        show()
        for line in segment_lines(segment, events, stored, is_full=args.full):
            show(line)
        show()
        rows = [
            _metric_row(metric, segment)
            for metric in metrics_for(home.config.metrics)
            if segment.get(f"{metric.name}_numerator") is not None
        ]
        if rows:
            show_table(("metric", "value", "from", "meaning"), rows, right=(1, 2))
        else:
            show("This segment says nothing about any metric.")


def _metric_row(metric: Metric, segment: dict[str, Any]) -> tuple[str, ...]:
    value = segment[metric.name]
    if value is None:
        shown = "no success"
    else:
        shown = _number(value) if metric.is_ratio_of_totals else f"{value:.1%}"
    if metric.name == "steerability" and value >= EXCELLENT_STEERABILITY:
        shown = f"excellent, {shown}"
    parts = (_number(segment[f"{metric.name}_{part}"]) for part in ("numerator", "denominator"))
    return metric.name, shown, " / ".join(parts), metric.description


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
