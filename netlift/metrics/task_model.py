"""The task model: a multinomial logistic regression on the features of a turn."""

from functools import cache

import msgspec
import numpy as np
import polars as pl

from netlift.bert.weights import Floats
from netlift.core.package_data import load_toml

EFFECTS = ("opens", "pushback", "accepts", "continues")


class TaskModel(msgspec.Struct, frozen=True):
    """Each list holds one number for each of `EFFECTS`."""

    intercepts: list[float]
    weights: dict[str, list[float]]

    def scores(self, features: pl.Series) -> Floats:
        """A row of logits for each list of features. Unknown features count for nothing."""
        rows = {name: row for row, name in enumerate(self.weights)}
        found = (
            features.to_frame("feature")
            .with_row_index("turn")
            .explode("feature")
            .with_columns(pl.col("feature").replace_strict(rows, default=None))
            .drop_nulls()
        )
        weights = np.array(list(self.weights.values()), dtype=np.float32)
        scores = np.tile(np.array(self.intercepts, dtype=np.float32), (len(features), 1))
        np.add.at(scores, found["turn"].to_numpy(), weights[found["feature"].to_numpy()])
        return scores


@cache
def shipped_model() -> TaskModel:
    return load_toml("metrics/task_model.toml", TaskModel)
