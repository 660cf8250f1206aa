"""Compare two models on every metric, or two periods of one model."""

import argparse

from netlift.cli import options
from netlift.cli.output import say, show_frame
from netlift.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help="a model, or a value of what --by names")
    parser.add_argument("b", metavar="B", nargs="?", help="another; leave it out with --split")
    options.add_day(parser, "--split", "compare A from this day on with A before it")
    options.add_scope(parser)
    options.add_estimator(parser)


def run(args: argparse.Namespace) -> None:
    from netlift.cli.alerts_view import alert_lines
    from netlift.cli.compare_view import BEFORE_AND_AFTER, show_comparison
    from netlift.cli.leaderboard_view import show_experiment
    from netlift.cli.switch_view import show_switch
    from netlift.queries.alerts import declines_in, regressions
    from netlift.queries.comparison import model_comparison, period_comparison
    from netlift.queries.experiments import suggest_experiment
    from netlift.queries.switches import is_before_after

    if (args.b is None) == (args.split is None):
        raise InputError("Name two models, or one model and --split DAY to compare two periods.")
    stored = options.segments_in_scope(options.open_home(args), args)
    scope = options.estimator_scope(args)
    if args.split:
        subject, rows = period_comparison(stored, args.a, args.split, **scope)
    else:
        subject, rows = None, model_comparison(stored, args.a, args.b, **scope)
    if args.format != "table":
        if args.split:
            say(BEFORE_AND_AFTER)
        show_frame(rows.drop("notes"), args.format)
        return
    is_switch, home = is_before_after(rows), stored.home
    models = rows.select("a", "b").row(0) if args.by == "model" else ()
    found = regressions(home, args.last)
    if is_switch:
        show_switch(rows.to_dicts(), home.config)
    else:
        declines = declines_in(home, found, *options.period(args)) if models else {}
        show_comparison(rows, home.config, subject, declines)
    if is_switch or (rows["difference"][0] is None and not args.split):
        show_experiment(suggest_experiment(stored, models))
    say(*alert_lines(found, [subject] if subject else models))
