"""Draw tasks from history, and replay them on candidate models for a paired ranking."""

import argparse
from collections import Counter
from pathlib import Path

from netlift.cli import options
from netlift.cli.output import say
from netlift.core.errors import InputError

_RUN_HELP = """Give each task to each model through your command, in a fresh copy of a folder.
The task comes on standard input. In a command, {model}, {task_id}, {turn}, {folder},
{prompt_file} and {task_file} are filled in. No shell is used. Run it again to resume."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", dest="action", required=True)
    export = actions.add_parser("export", help="draw tasks, balanced by type and difficulty")
    options.add_count(export, "--count", 60)
    export.add_argument("--seed", type=int, default=0, metavar="S")
    export.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
    export.add_argument(
        "--folder", type=Path, metavar="DIR", help="a repository, to find commits that logs lack"
    )
    options.add_period(export)
    replay = actions.add_parser(
        "run", help="replay tasks and rank the models", description=_RUN_HELP
    )
    replay.add_argument("tasks", type=Path, metavar="TASKS", help="a JSON Lines file of tasks")
    replay.add_argument(
        "--model", action="append", required=True, metavar="NAME", help="once for each"
    )
    replay.add_argument("--agent", required=True, metavar="COMMAND")
    replay.add_argument(
        "--folder", type=Path, required=True, metavar="DIR", help="the working folder"
    )
    replay.add_argument("--check", metavar="COMMAND", help="exits 0 if the task was done")
    options.add_count(replay, "--time-limit", 900, "in seconds")
    options.add_count(replay, "--repeats", 1)
    replay.add_argument("--name", metavar="NAME", help="of the batch; default: that of TASKS")
    for action in (export, replay):
        options.add_home(action)


def run(args: argparse.Namespace) -> int:
    return _export(args) if args.action == "export" else _replay(args)


def _export(args: argparse.Namespace) -> int:
    import msgspec

    from netlift.core.user_files import atomic_write
    from netlift.queries.segments import stored_days
    from netlift.shadow.commits import is_repository
    from netlift.shadow.sampling import DIFFICULTIES, draw_tasks

    home = options.open_home(args)
    options.warn_of_missing_days(home, ["events", "segments"], args)
    repository = args.folder and args.folder.resolve()
    if repository and not is_repository(repository):
        raise InputError(f"--folder: {args.folder} is not the top of a git repository")
    days = stored_days(home, *options.period(args))
    tasks = draw_tasks(home, days, args.count, args.seed, repository)
    if not tasks:
        raise InputError("no session of that period opens with a request that can stand alone")
    with atomic_write(args.out) as file:
        file.write(msgspec.json.Encoder().encode_lines(tasks))
    cells = Counter((task.task_type or "no type", task.difficulty) for task in tasks)
    say(f"Drew {len(tasks):,} of {args.count:,} tasks. Read them before you give them to an agent.")
    for kind in sorted({kind for kind, _ in cells}):
        say(f"  {kind}: {', '.join(f'{cells[kind, each]} {each}' for each in DIFFICULTIES)}")
    if lacking := sum(bool(task.branch and not task.commit) for task in tasks):
        hint = "" if repository else " To look those up by time, give --folder REPOSITORY."
        say(f"With a branch but no commit: {lacking:,}.{hint}")
    return 0


def _replay(args: argparse.Namespace) -> int:
    from netlift.cli.shadow_run import run_batch
    from netlift.shadow.batch import Batch
    from netlift.shadow.commands import parse_command
    from netlift.shadow.tasks import read_tasks
    from netlift.shadow.trial import TrialSettings

    folder = args.folder.resolve()
    if not folder.is_dir():
        raise InputError(f"--folder: {args.folder} is not a folder")
    if not all(map(str.strip, args.model)):
        raise InputError("--model needs a name")
    tasks = read_tasks(args.tasks)
    check = None if args.check is None else parse_command("--check", args.check, folder)
    settings = TrialSettings(parse_command("--agent", args.agent, folder), check, args.time_limit)
    batch = Batch.open(options.open_home(args), args.name or args.tasks.stem)
    return run_batch(batch, batch.trials(tasks, args.model, args.repeats), settings, folder)
