"""Score the intent model on labelled turns: figures by class, and a confusion matrix.

A file is JSON Lines or CSV. A row has `text` and any of `intent`, `tone`, `reminder`,
`task_type` and `task_kind`, and may have `author`, `lang`, `split` and `agent_tail`.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from netlift.cli import options
from netlift.cli.output import show, show_table
from netlift.core.formatting import Figures

if TYPE_CHECKING:
    from netlift.finetune.evaluation import HeadReport
    from netlift.finetune.judge_evaluation import JudgeReport


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file or folder")
    parser.add_argument("--split", metavar="NAME", help="score only rows with this `split`")
    parser.add_argument(
        "--model", type=Path, metavar="DIR", help="a trained model (default: the configured one)"
    )
    parser.add_argument(
        "--judge", action="store_true", help="score the judge of netlift.toml beside that model"
    )
    parser.add_argument("--format", choices=("table", "json"), default="table")


def run(args: argparse.Namespace) -> None:
    import msgspec

    from netlift.core.errors import InputError
    from netlift.finetune.evaluation import evaluate
    from netlift.finetune.examples import read_examples
    from netlift.intent.classifier import Classifier
    from netlift.intent.version import classifier_version
    from netlift.settings.config import load_config

    settings = load_config(args.home).intent
    if args.model:
        settings = msgspec.structs.replace(settings, model=str(args.model.absolute()), large=False)
    version = classifier_version(settings)
    examples = [row for row in read_examples(args.paths) if args.split in (None, row.split)]
    if not examples:
        raise InputError(f"no row has the split {args.split!r}; leave out --split to score all")
    if args.judge:
        from netlift.cli.bars import progress_bar
        from netlift.core.progress import shown_by
        from netlift.finetune.judge_evaluation import evaluate_judge

        with shown_by(progress_bar):
            judged = evaluate_judge(options.open_home(args), Classifier(settings), examples)
        if args.format == "json":
            show(msgspec.json.encode({"classifier_version": version, "judge": judged}).decode())
        else:
            _show_judge(judged, version)
        return
    reports = evaluate(Classifier(settings), examples)
    if args.format == "json":
        show(msgspec.json.encode({"classifier_version": version, **reports}).decode())
        return
    show(f"Classifier {version} on {len(examples):,} rows")
    for head, report in reports.items():
        _show_report(head, report)


def _show_judge(report: "JudgeReport", classifier_version: str) -> None:
    show(f"The judge, {report.model}, on {report.rows:,} rows")
    if report.refused:
        show(f"Refused answers, for which the classifier's label stands: {report.refused:,}")
    _show_report("intent", report.intent)
    figures, rows = Figures(), []
    for name, of in report.comparison.items():
        rows.append([name.replace("_", " "), "off", figures.level(of.built_in), "", ""])
        for way, value, gain in (
            ("unsure", of.unsure, of.gain_unsure),
            ("all", of.all, of.gain_all),
        ):
            span = figures.gains(gain.low, gain.high)
            rows.append(["", way, figures.level(value), figures.gain(gain.value), span])
    show(f"\nAgainst classifier {classifier_version}, with intervals over {report.resampled}:\n")
    show_table(["", "judge.classify", "value", "gain", "95% interval"], rows, right=(2, 3, 4))
    show(f"\n`unsure` sends {report.unsure_rows:,} of the rows to the judge.")


def _show_report(head: str, report: "HeadReport") -> None:
    share, span = Figures().level, Figures().levels
    figures = (
        [name.replace("_", " "), f"{f.n:,}", share(f.value), span(f.low, f.high)]
        for name, f in report.figures.items()
    )
    classes = []
    for name, scores in report.classes.items():
        f1 = scores.f1
        shares = map(share, (scores.precision, scores.recall, f1.value))
        classes.append([name, f"{f1.n:,}", *shares, span(f1.low, f1.high)])
    confusion = ([name, *map(str, row.values())] for name, row in report.confusion.items())
    for header, rows in (
        ([head, "rows", "value", f"95% interval, over {report.resampled}"], figures),
        (["label", "rows", "precision", "recall", "F1", "95% interval"], classes),
        (["label \\ predicted", *report.confusion], confusion),
    ):
        show()
        show_table(header, rows, right=range(1, len(header)))
