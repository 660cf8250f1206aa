"""The entry point: finds the command, runs it, and turns errors into exit statuses."""

import argparse
import atexit
import gc
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

import netlift
from netlift.cli import commands, options
from netlift.cli.output import say
from netlift.core.errors import InputError, NetliftError
from netlift.core.frame_stack import with_roomy_stack
from netlift.warehouse.full_disk import as_disk_full
from netlift.warehouse.location import home_path

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    # The libraries make millions of lasting objects, which the default would scan again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Nor need Python look through them on its way out.
    args = _parse(list(sys.argv[1:] if argv is None else argv))
    args.home = home_path(args.home)
    try:
        status = with_roomy_stack(lambda: args.run(args)) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        if full := as_disk_full(error):
            say(f"netlift: {full}")
            return 1
        if not isinstance(error, NetliftError | OSError):
            raise
        say(f"netlift: {error}")
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        say("netlift: interrupted. What was published is whole.")
        return _INTERRUPTED
    return status


def _parse(words: list[str]) -> argparse.Namespace:
    """What follows -- in a launch is the agent's own, and argparse would alter it."""
    end = words.index("--") if "--" in words else len(words)
    has_home_first = words[:1] == ["--home"]
    first = next((w for w in words[2 * has_home_first : end] if not w.startswith("--home=")), None)
    if first == "launch":
        return _parser([first]).parse_args(
            words[:end], argparse.Namespace(passed_on=words[end + 1 :])
        )
    from importlib.metadata import version  # Slow to load, and people wait on a launch.

    parser = _parser([found.name for found in pkgutil.iter_modules(commands.__path__)])
    parser.add_argument("--version", action="version", version=f"netlift {version('netlift')}")
    return parser.parse_args(words, argparse.Namespace(passed_on=[]))


def _parser(names: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="netlift", description=_first_line(netlift.__doc__))
    options.add_home(parser)
    parser.set_defaults(home=None)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in names:
        module = import_module(f"{commands.__name__}.{name}")
        subparser = subparsers.add_parser(
            name, help=_first_line(module.__doc__), description=module.__doc__
        )
        options.add_home(subparser)
        if hasattr(module, "add_arguments"):
            module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    return parser


def _first_line(docstring: str | None) -> str:
    return (docstring or "").partition("\n")[0]
