"""Sets of rules behind prefilters, which spare each rule the texts that it cannot match."""

import re
from collections.abc import Iterator
from functools import cached_property

from netlift.core.patterns import with_ascii_classes
from netlift.privacy.matching import Texts
from netlift.privacy.rule import Detector, Span
from netlift.privacy.scanning import Scanner


class RuleSet:
    """Rules that run only on the texts that match `prefilter`.

    It must match wherever a rule accepts a value. It is kept simple, because one expression made of
    all the rules overflows the regex engine's state cache and runs 30 times slower.
    `rough` is a wider prefilter of plain strings, which adds few states to a joint one.
    `scanned` stands in for a prefilter that a `Scanner` cannot take.
    """

    def __init__(
        self, prefilter: str, *rules: Detector, rough: str = "", scanned: str = ""
    ) -> None:
        self.prefilter = with_ascii_classes(prefilter)
        self.rough = rough or prefilter
        self.scanned = scanned or prefilter
        self.rules = rules

    def parts(self) -> tuple["RuleSet", ...]:
        """The sets that a scanner looks for in place of this one."""
        return (self,)

    def find(self, texts: Texts) -> Iterator[tuple[int, Span]]:
        return self.find_among(texts, texts.matching(self.prefilter))

    def find_among(self, texts: Texts, rows: list[int]) -> Iterator[tuple[int, Span]]:
        if not rows:
            return
        suspects = texts.take(rows)
        for rule in self.rules:
            for index, span in rule.find(suspects):
                yield rows[index], span


class JointSets(RuleSet):
    """Rule sets behind one joint prefilter, so that a single pass skips most lines."""

    def __init__(self, *sets: RuleSet) -> None:
        super().__init__("|".join(each.rough for each in sets), *sets)
        self._sets = sets

    def parts(self) -> tuple[RuleSet, ...]:
        return self._sets


class ScannedSets:
    """Rule sets whose prefilters are all tried in one pass, when there are many texts.

    With `in_lower_case`, both texts and prefilters are put in lower case, in which words are found
    four times as fast. No prefilter may then exclude a letter, as [^a] does.
    """

    def __init__(self, *sets: RuleSet, in_lower_case: bool = False) -> None:
        self.rules = sets
        self._parts = [part for each in sets for part in each.parts()]
        self._in_lower_case = in_lower_case
        self._prefilters = [self._in_its_case(each.prefilter) for each in sets]

    def find(self, texts: Texts) -> Iterator[tuple[int, Span]]:
        searched = texts.in_lower_case() if self._in_lower_case else texts
        # Building the scanner takes longer than searching a few texts without it.
        if texts.are_few:
            suspects = zip(self.rules, map(searched.matching, self._prefilters), strict=True)
        else:
            suspects = zip(self._parts, self._scanner.matching(searched.series()), strict=True)
        for rules, rows in suspects:
            yield from rules.find_among(texts, rows)

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner([self._in_its_case(part.scanned) for part in self._parts])

    def _in_its_case(self, pattern: str) -> str:
        if not self._in_lower_case:
            return pattern
        plain = re.sub(r"\(\?i(?:-u)?:", "(?:", pattern)
        return re.sub(r"(\\.)|[A-Z]", lambda part: part[1] or part[0].lower(), plain)
