"""Labels exchanges: from stored answers where there are some, and else by asking the judge."""

import time
from collections.abc import Iterable, Mapping

import polars as pl

from netlift.core.errors import InputError, NetliftError
from netlift.core.fingerprints import digest
from netlift.core.formatting import count_of
from netlift.core.progress import Advance, notice
from netlift.judge.answers import Answer, add_answers, read_answers
from netlift.judge.budget import Budget, estimate_tokens
from netlift.judge.calls import Caller
from netlift.judge.exchanges import messages
from netlift.judge.prompt import parse_answer
from netlift.judge.transports import destination
from netlift.judge.version import answers_version
from netlift.warehouse.home import Home

_SECONDS_BETWEEN_SAVES = 3
# So many refused answers, with no valid one, mean that the judge is set up wrongly.
_MAX_REFUSED_AT_FIRST = 10
_NOT_A_LABEL = "They were not one of the labels. Try another judge.model."


class Judge:
    """Exchanges come as a frame with the fields of an `Exchange`, `model` and `session_id`, and
    `file`, the name under which each answer is kept."""

    def __init__(self, home: Home) -> None:
        self._home, self._settings = home, home.config.judge
        if not self._settings.is_set:
            raise InputError(
                "no judge is set up. Give url and model, or command and model, under [judge] in "
                "netlift.toml; see docs/judge.md."
            )
        self.version = answers_version(self._settings)
        self._budget = Budget(home)
        self._caller = Caller(self._settings, self._budget)

    def unanswered_tokens(self, exchanges: pl.DataFrame) -> list[int]:
        """The estimated size of each call that `label` would make."""
        rows = self._with_answers(exchanges).filter(~pl.col("is_known")).unique(("file", "key"))
        return [estimate_tokens(message) for message in rows["message"]]

    def announce(self, tokens: Iterable[int]) -> int:
        """Says what is about to be sent and where, if anything. Returns the number of calls."""
        sizes = list(tokens)
        if sizes:
            notice(
                f"The judge has {count_of(len(sizes), 'turn')} to label, about {sum(sizes):,} "
                f"tokens. Their desensitized text goes to {destination(self._settings)}. "
                f"{self._budget.left:,} tokens are left of today's budget."
            )
        return len(sizes)

    def raise_if_stopped(self) -> None:
        if self._caller.stopped:
            raise self._caller.stopped

    def label(
        self, exchanges: pl.DataFrame, advance: Advance, *, is_scoring: bool = False
    ) -> pl.DataFrame:
        """The exchanges with `judged`, the intent, and `is_new_work`; null for a refused answer.

        It labels all or raises, keeping the answers so far. It also raises if too many of one
        model's answers are refused, unless the judge is only being scored.
        """
        rows = self._with_answers(exchanges)
        refused: dict[str, str] = {}
        valid = rows["judged"].count()
        for (file,), asked in rows.filter(~pl.col("is_known")).group_by(
            "file", maintain_order=True
        ):
            valid = self._ask(file, asked, refused, valid, advance)
        rows = self._with_answers(exchanges)
        if refused and not is_scoring:
            self._check_refusals(rows, refused)
            # From here on they count as settled, so that a rebuild gives the same table.
            for (file,), settled in rows.filter(~pl.col("is_known")).group_by("file"):
                pairs = settled.select("key", "session_id").iter_rows()
                add_answers(self._home, file, {key: Answer(None, name) for key, name in pairs})
        return rows.drop("message", "key", "is_known")

    def _with_answers(self, exchanges: pl.DataFrame) -> pl.DataFrame:
        texts = messages(exchanges)
        keys = [digest(self.version, text) for text in texts]
        stored = {file: read_answers(self._home, file) for file in exchanges["file"].unique()}
        found = [stored[file].get(key) for file, key in zip(exchanges["file"], keys, strict=True)]
        return exchanges.with_columns(
            message=pl.Series(texts, dtype=pl.String),
            key=pl.Series(keys, dtype=pl.String),
            is_known=pl.Series([answer is not None for answer in found], dtype=pl.Boolean),
            judged=pl.Series([answer and answer.intent for answer in found], dtype=pl.String),
            is_new_work=pl.Series([each and each.is_new_work for each in found], dtype=pl.Boolean),
        )

    def _ask(
        self, file: str, rows: pl.DataFrame, refused: dict[str, str], valid: int, advance: Advance
    ) -> int:
        """Stores the valid answers, and adds their number to `valid`. Notes why others are not."""
        sessions = dict(rows.select("key", "session_id").iter_rows())
        fresh: dict[str, Answer] = {}
        saved_at = time.monotonic()
        try:
            for key, reply in self._caller.replies(dict(rows.select("key", "message").iter_rows())):
                if said := parse_answer(reply.text):
                    fresh[key] = Answer(said.intent, sessions[key], said.is_new_work)
                    valid += 1
                else:
                    refused[key] = reply.rejection or _NOT_A_LABEL
                    if len(refused) >= _MAX_REFUSED_AT_FIRST and not valid:
                        message = f"the judge's first answers were all refused. {refused[key]}"
                        self._caller.stopped = NetliftError(message)
                advance(1)
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                    self._save(file, fresh)
                    saved_at = time.monotonic()
        finally:
            self._save(file, fresh)
        return valid

    def _save(self, file: str, fresh: dict[str, Answer]) -> None:
        add_answers(self._home, file, fresh)
        fresh.clear()
        self._budget.save()

    def _check_refusals(self, rows: pl.DataFrame, refused: Mapping[str, str]) -> None:
        limit = self._settings.max_refused_share
        models = rows.group_by("model").agg(pl.col("judged").null_count(), pl.len())
        for model, count, total in models.sort("model").iter_rows():
            if count > limit * total:
                raise NetliftError(
                    f"{count} of the judge's {total} answers on {model or 'unnamed models'} were "
                    f"refused, more than judge.max_refused_share. {min(refused.values())}"
                )
