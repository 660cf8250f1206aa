"""Fine-tune the intent model on your own labelled turns.

A file is JSON Lines or CSV. A row has `text` and any of `intent`, `tone`, `reminder` and
`task_type`, and may have `author` and `split`. Rows whose split is `test` are never
learned. Needs the `train` extra, and uses a GPU when there is one.
"""

import argparse
import json
from pathlib import Path

from netlift.cli.output import say, show
from netlift.core.errors import InputError
from netlift.core.extras import require_extra
from netlift.core.progress import shown_by
from netlift.core.user_files import atomic_write


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a file or folder of real turns"
    )
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the model's folder")
    parser.add_argument(
        "--written",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="invented examples, which are learned from but never calibrated on",
    )
    parser.add_argument(
        "--from-scratch",
        action="store_true",
        help="start from the plain encoder (default: go on from the configured model)",
    )
    parser.add_argument("--seed", type=int, default=0)


def run(args: argparse.Namespace) -> None:
    from netlift.bert.encoder import load_encoder
    from netlift.cli.bars import progress_bar
    from netlift.finetune.examples import read_examples
    from netlift.finetune.training_rows import make_training_rows, require_enough, trainable
    from netlift.intent.adapter import Adapter
    from netlift.intent.version import ADAPTER_FILE
    from netlift.settings.config import load_config

    settings = load_config(args.home).intent
    given = read_examples(args.paths)
    real, written = trainable(given), trainable(read_examples(args.written))
    require_enough(real)
    target = args.out.absolute() / ADAPTER_FILE
    if target.exists():
        raise InputError(f"{args.out} already holds a model; name another folder, or delete it")
    require_extra("train", "netlift train")
    from netlift.finetune.trainer import Trainer

    args.out.mkdir(parents=True, exist_ok=True)
    say(
        f"Learning from {len(real):,} real and {len(written):,} written rows; "
        f"{len(given) - len(real):,} real rows are repeats or in the `test` split."
    )
    start = None if args.from_scratch else Adapter.load(settings.model_folder / ADAPTER_FILE)
    encoder = load_encoder(settings.encoder)
    trainer = Trainer(encoder.layers(), start, encoder.word_vectors, args.seed)
    with shown_by(progress_bar):
        adapter, found = trainer.train(make_training_rows(real, written, encoder.tokenize))
    before = "" if found.accuracy_before is None else f", from {found.accuracy_before:.1%} before"
    show(f"Intent accuracy on {found.turns:,} held-out turns: {found.accuracy:.1%}{before}.")
    with atomic_write(target) as file:
        file.write(adapter.to_bytes())
    show(f"Wrote {target}. To use it, put this in netlift.toml:\n")
    show(f"[intent]\nmodel = {json.dumps(str(target.parent), ensure_ascii=False)}")
