"""Fits netlift/intent/model/refinement.safetensors on top of the shipped adapter.

python -m training.fit_refinement FILE... --written training/corpus/openers.jsonl

Give only rows that the adapter did not learn: it is too sure of the others. Rows whose split is
`test` are left out.
"""

import argparse
import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array, lil_array
from scipy.special import log_softmax, logsumexp

from netlift.bert.encoder import load_encoder
from netlift.bert.weights import Floats
from netlift.core.intents import TONES
from netlift.finetune.examples import Example, read_examples
from netlift.finetune.training_rows import trainable
from netlift.intent.adapter import Adapter
from netlift.intent.heads import (
    IS_PUSHBACK,
    REFINED_HEADS,
    REFINED_SCORE_COUNT,
    SCORE_COUNT,
    head_columns,
)
from netlift.intent.network import Network
from netlift.intent.refinement import Refinement, stems
from netlift.intent.reply_facts import REPLY_FACTS, reply_facts
from netlift.intent.result_cache import ResultCache
from netlift.intent.text import prepare
from netlift.intent.vectors import LAYERS, WIDTH
from netlift.intent.version import ADAPTER_FILE, REFINEMENT_FILE
from netlift.settings.intent import IntentSettings

Ints = NDArray[np.int64]

MODEL = IntentSettings().model_folder
# How far the vector and the stems may move each head: the inverse root of a ridge penalty. These
# and the adapter's share were chosen by cross-validation over the `train` owners, where neither
# tone nor reminders gained anything.
FREEDOM = {
    "intent": (0.7, 0.4),
    "tone": (0.0, 0.0),
    "task_type": (1.0, 1.0),
    "task_kind": (1.7, 2.0),
}
ADAPTER_SHARE = 0.7
# A stem must be common to several authors, which also keeps any one person's words out.
MIN_AUTHORS = 3
FOLDS = 4
_STEPS = 60
# Classes that are rarer than the rest, and so would be said too seldom.
_RAISED = {
    "intent": [IS_PUSHBACK],
    "tone": [np.isin(TONES, tone) for tone in ("praise", "complaint")],
}


@dataclass(frozen=True)
class Rows:
    """Labelled rows, with what the network makes of them."""

    examples: Sequence[Example]
    texts: Sequence[str]
    vectors: Floats

    @classmethod
    def of(cls, examples: Sequence[Example], cache_dir: Path | None) -> Self:
        digest = hashlib.sha256((MODEL / ADAPTER_FILE).read_bytes() + bytes(LAYERS)).hexdigest()
        version = f"vectors-{digest[:12]}"
        network = Network(load_encoder(None), Adapter.load(MODEL / ADAPTER_FILE), version)
        texts = [prepare(example.text) for example in examples]
        width = len(LAYERS) * WIDTH
        vectors = ResultCache(cache_dir).results(version, texts, network.vectors, width)
        return cls(examples, texts, vectors)

    def take(self, rows: Ints) -> Self:
        examples, texts = [self.examples[row] for row in rows], [self.texts[row] for row in rows]
        return type(self)(examples, texts, self.vectors[rows])

    @property
    def replies(self) -> pl.DataFrame:
        return reply_facts([example.agent_tail for example in self.examples])

    def folds(self, count: int) -> Ints:
        """Each row's fold, with an author's rows together; -1 for a row with no author."""
        authors = [example.author for example in self.examples]
        sizes, fold_of = np.zeros(count), {}
        for author, size in Counter(filter(None, authors)).most_common():
            fold_of[author] = int(sizes.argmin())
            sizes[fold_of[author]] += size
        return np.array([fold_of.get(author or "", -1) for author in authors])


def adapter_alone() -> Refinement:
    """The refinement that gives the adapter's own scores, which are linear in the last layer."""
    by_vector = np.zeros((len(LAYERS) * WIDTH, REFINED_SCORE_COUNT), np.float32)
    bias = np.zeros(REFINED_SCORE_COUNT, np.float32)
    heads = Adapter.load(MODEL / ADAPTER_FILE).changes
    by_vector[-WIDTH:, :SCORE_COUNT] = heads["head.weight"].T
    bias[:SCORE_COUNT] = heads["head.bias"]
    by_reply = np.zeros((len(REPLY_FACTS), len(IS_PUSHBACK)), np.float32)
    return Refinement([], by_vector, by_vector[:0], by_reply, bias)


def fit(rows: Rows) -> Refinement:
    vocabulary, bags = _bags(rows)
    centre = rows.vectors.mean(axis=0)
    spread = rows.vectors.std(axis=0) * np.float32(len(centre) ** 0.5)
    alone = adapter_alone()
    by_vector, bias = ADAPTER_SHARE * alone.by_vector, ADAPTER_SHARE * alone.bias
    by_stem = np.zeros((len(vocabulary), REFINED_SCORE_COUNT), np.float32)
    for head, (for_vector, for_stems) in FREEDOM.items():
        columns, known = head_columns(head), REFINED_HEADS[head]
        at = np.flatnonzero([head in example.labels for example in rows.examples])
        own = rows.take(at)
        labels = np.array([known.index(example.labels[head]) for example in own.examples])
        start = own.vectors @ by_vector[:, columns] + bias[columns]
        scaled = (own.vectors - centre) * (for_vector / spread)
        inputs = [scaled, bags[at] * for_stems, np.ones((len(at), 1), np.float32)]
        slopes, stem_weights, (intercepts,) = _logistic(inputs, start, labels)
        slopes *= (for_vector / spread)[:, None]
        by_vector[:, columns] += slopes
        by_stem[:, columns] = stem_weights * for_stems
        bias[columns] += intercepts - centre @ slopes
        if head in _RAISED:
            held_out = _out_of_fold(inputs, start, labels, own.folds(FOLDS))
            bias[columns] += raised_classes(head, held_out, labels)
        if head == "intent":
            by_reply = _reply_weights(own.replies, held_out, labels)
    return Refinement(vocabulary, by_vector, by_stem, by_reply, bias)


def _bags(rows: Rows) -> tuple[list[str], csr_array]:
    """The common stems, and each row's weight on them."""
    found, authors = [stems(text) for text in rows.texts], defaultdict(set)
    for example, own in zip(rows.examples, found, strict=True):
        for stem in own:
            authors[stem].add(example.author)
    vocabulary = sorted(stem for stem, who in authors.items() if len(who) >= MIN_AUTHORS)
    places = {stem: place for place, stem in enumerate(vocabulary)}
    bags = lil_array((len(found), len(vocabulary)), dtype=np.float32)
    for row, own in enumerate(found):
        bags[row, [places[stem] for stem in own if stem in places]] = max(len(own), 1) ** -0.5
    return vocabulary, bags.tocsr()


def _logistic(inputs: Sequence[Floats], start: Floats, labels: Ints) -> list[Floats]:
    """Ridge logistic regression on top of the logits `start`, which scikit-learn cannot take."""
    classes = start.shape[1]
    is_label = np.eye(classes, dtype=np.float32)[labels]
    ends = np.cumsum([each.shape[1] for each in inputs])

    def split(flat: Floats) -> list[Floats]:
        return np.split(flat.reshape(-1, classes).astype(np.float32), ends[:-1])

    def loss(flat: Floats) -> tuple[float, Floats]:
        logs = log_softmax(_logits(inputs, start, split(flat)), axis=1)
        errors = np.exp(logs) - is_label
        gradient = np.concatenate([each.T @ errors for each in inputs]).ravel() + flat
        return float(flat @ flat / 2 - (logs * is_label).sum(dtype=np.float64)), gradient

    zeros = np.zeros(ends[-1] * classes)
    return split(minimize(loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x)


def _logits(inputs: Sequence[Floats], start: Floats, weights: Sequence[Floats]) -> Floats:
    return start + sum(each @ of for each, of in zip(inputs, weights, strict=True))


def _out_of_fold(inputs: Sequence[Floats], start: Floats, labels: Ints, folds: Ints) -> Floats:
    """Each row's logits from a fit that did not see its author."""
    logits = start.copy()
    for fold in range(FOLDS):
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        weights = _logistic([each[seen] for each in inputs], start[seen], labels[seen])
        logits[unseen] = _logits([each[unseen] for each in inputs], start[unseen], weights)
    return logits


def raised_classes(head: str, logits: Floats, labels: Ints) -> Floats:
    """What to add to a head's logits, so that its rare classes are said often enough."""
    offsets = [_offset(logits, labels, each) * each for each in _RAISED.get(head, ())]
    return np.asarray(np.sum(offsets, axis=0))


def _offset(logits: Floats, labels: Ints, is_raised: NDArray[np.bool_]) -> float:
    """What to add to some classes' logits, so that they are said as often as they are true."""
    odds = logsumexp(logits[:, is_raised], axis=1) - logsumexp(logits[:, ~is_raised], axis=1)
    return -float(np.quantile(odds, 1 - is_raised[labels].mean()))


def _reply_weights(replies: pl.DataFrame, logits: Floats, labels: Ints) -> Floats:
    """What each fact of a reply adds to the intents that are not pushback."""
    facts, is_other = replies.to_numpy().astype(np.float32), ~IS_PUSHBACK[labels]
    among_others = np.cumsum(~IS_PUSHBACK)[labels[is_other]] - 1
    weights = np.zeros((replies.width, len(IS_PUSHBACK)), np.float32)
    (weights[:, ~IS_PUSHBACK],) = _logistic(
        [facts[is_other]], logits[is_other][:, ~IS_PUSHBACK], among_others
    )
    return weights


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE", help="real labelled rows")
    parser.add_argument("--written", action="append", default=[], type=Path, metavar="FILE")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keeps the network's vectors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    args = parser.parse_args()
    examples = trainable(read_examples([*args.paths, *args.written]))
    refinement = fit(Rows.of(examples, args.cache))
    (MODEL / REFINEMENT_FILE).write_bytes(refinement.to_bytes())
    print(f"{len(examples):,} rows, {len(refinement.vocabulary):,} stems")


if __name__ == "__main__":
    main()
