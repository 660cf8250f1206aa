"""The classifier's accuracy on new people, cross-validated over the authors of labelled files.

python -m benchmarks.intent_accuracy FILE... --written FILE --learned FILE

Each fold fits the refinement anew. The adapter is not fitted again, so the authors that it learned,
those outside the `test` split of --learned, are never scored.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from netlift.finetune.evaluation import head_reports
from netlift.finetune.examples import Example, read_examples
from netlift.intent.decision import labelled_turns
from netlift.intent.heads import REFINED_HEADS, head_columns
from netlift.intent.refinement import Refinement
from netlift.settings.intent import IntentSettings
from training.fit_refinement import Rows, adapter_alone, add_arguments, fit

_FOLDS = 5


def _predictions(refinement: Refinement, rows: Rows) -> pl.DataFrame:
    scores = refinement.scores(rows.vectors, rows.texts)
    return labelled_turns(rows.texts, rows.replies, scores, refinement).with_columns(
        *(
            pl.Series(head, REFINED_HEADS[head]).gather(scores[:, head_columns(head)].argmax(1))
            for head in ("task_type", "task_kind")
        ),
        is_uncertain=pl.col("confidence") < IntentSettings().min_confidence,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--learned", type=Path, required=True, metavar="FILE")
    parser.add_argument("--split", help="use only this split, as when choosing a setting")
    args = parser.parse_args()
    of_adapter = read_examples([args.learned])
    learned = {row.author for row in of_adapter if row.split != "test"}
    real = [*read_examples(args.paths), *(row for row in of_adapter if row.split == "test")]
    real = [row for row in real if args.split in (None, row.split)]
    rows = Rows.of([*real, *read_examples(args.written)], args.cache)
    folds = rows.folds(_FOLDS)
    is_new = np.array([row.author not in learned for row in rows.examples])
    predicted, scored = list[pl.DataFrame](), list[Example]()
    for fold in range(_FOLDS):
        unseen = rows.take(np.flatnonzero((folds == fold) & is_new))
        predicted.append(_predictions(fit(rows.take(np.flatnonzero(folds != fold))), unseen))
        scored += unseen.examples
    new = rows.take(np.flatnonzero((folds >= 0) & is_new))
    _show("the adapter alone", _predictions(adapter_alone(), new), new.examples)
    _show("refined", pl.concat(predicted), scored)


def _show(title: str, predicted: pl.DataFrame, scored: Sequence[Example]) -> None:
    for head, report in head_reports(predicted, scored).items():
        authors = {row.author for row in scored if head in row.labels}
        print(f"\n{head}, {title}: {len(authors)} authors")
        for name, each in report.figures.items():
            span = "" if each.low is None else f"{each.low:.3f} to {each.high:.3f}"
            print(f"  {name:32} {each.n:6} {each.value:.3f}  {span}")
        for name, of in report.classes.items():
            if of.f1.n:
                print(
                    f"  {name:12} {of.f1.n:6}  precision {of.precision or 0:.2f}  recall "
                    f"{of.recall:.2f}  F1 {of.f1.value:.2f}  {of.f1.low:.2f} to {of.f1.high:.2f}"
                )


if __name__ == "__main__":
    main()
