"""Tell how many sessions an experiment needs, from the variance of your own sessions."""

import argparse
import math

from netlift.cli import options
from netlift.cli.output import show_frame
from netlift.core.errors import InputError

_USUAL_GAINS = (1.0, 2.0, 5.0, 10.0, 20.0)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--metric", default="overall", metavar="M", help="default: overall")
    parser.add_argument(
        "--gain",
        type=_percentage,
        metavar="POINTS",
        help="the gap to detect, in points; for a spending metric, in percent (default: several)",
    )
    options.add_count(parser, "--models", 2, "in the experiment")
    parser.add_argument(
        "--power",
        type=_percentage,
        default=80.0,
        metavar="PERCENT",
        help="the chance of detecting the gap (default: 80)",
    )
    options.add_scope(parser)


def _percentage(text: str) -> float:
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0.001 <= value < 100:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number between 0 and 100")
    return value


def run(args: argparse.Namespace) -> None:
    from netlift.cli.power_view import show_plans
    from netlift.queries.experiments import experiment_plans

    if args.models < 2:
        raise InputError("--models must be 2 or more.")
    if args.power < 50:
        raise InputError("--power is a percentage from 50 up, such as 80.")
    stored = options.segments_in_scope(options.open_home(args), args)
    plans = experiment_plans(
        stored,
        args.metric,
        [gain / 100 for gain in ((args.gain,) if args.gain else _USUAL_GAINS)],
        models=args.models,
        power=args.power / 100,
        task_type=args.task_type,
        profile=args.profile,
    )
    if args.format == "table":
        show_plans(plans, stored.home.config)
    else:
        show_frame(plans, args.format)
