"""Sorts the arms into groups that can be compared, on the best evidence that each has."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from netlift.causal.choice_units import alternated, clustered_by_choice, people_keep_their_arm
from netlift.causal.comparison import Comparison
from netlift.causal.controls import Controls, controls_for_choices, controls_for_draws
from netlift.causal.draws import disobedience
from netlift.causal.notes import Note, NoteCode
from netlift.causal.options import Options
from netlift.causal.overlap import MIN_CLUSTERS, availability, best_group, has_enough, partners
from netlift.causal.paired import Pairing, find_pairing
from netlift.causal.replays import objection
from netlift.causal.retries import people_move_after_failures, retries
from netlift.causal.treatments import without_treatments
from netlift.causal.units import TIME, USER, Ints, Mask, Units, clustered_within

# A logged propensity or a replay is preferred to all the traffic once it is this share of it.
_MIN_DESIGNED_SHARE = 0.1
# A unit is trimmed where an arm's chance is under this fraction of the arm's share of traffic.
_TRIM = 0.04
_MIN_SHARE_AFTER_TRIM = 0.15
_MAX_IMBALANCE = 0.25


class Design:
    """The `groups` that the wanted arms form, and the `reasons` why an arm is in none."""

    def __init__(self, units: Units, wanted: Mask, options: Options) -> None:
        self._min_sessions, self._seed = options.min_sessions, options.seed
        self._is_drawn = np.isin(units.names, list(options.drawn))
        self.groups: list[Comparison | Pairing] = []
        self.reasons: dict[int, Note] = {}
        # For an arm that is in a design by its ids, why the data do not bear that design out.
        self.objections: dict[int, Note] = {}
        rows = np.arange(len(units))
        short = undersized_arms(units, rows, options.min_sessions, NoteCode.FEW_SESSIONS)
        for arm in np.flatnonzero(wanted).tolist():
            reason = short.get(arm, NoteCode.RIVALS_LACK_SESSIONS.note())
            self.reasons[arm] = NoteCode.ONLY_MODEL.note() if wanted.sum() == 1 else reason
        waiting = wanted.copy()
        waiting[list(short)] = False
        finders: dict[str, list[Callable[[Units, Mask], Comparison | Pairing | None]]] = {
            "raw": [self._unadjusted],
            "auto": [self._paired, self._randomized, self._adjusted],
        }
        for find in finders.get(options.method, [self._randomized, self._adjusted]):
            while waiting.sum() > 1 and (group := find(units, waiting)):
                waiting[group.arms[group.is_member]] = False
                if isinstance(group, Comparison) and group.evidence == "adjusted":
                    self._unrank_imbalanced(group)
                self.groups.append(group)

    def _unadjusted(self, units: Units, waiting: Mask) -> Comparison:
        rows, members = np.flatnonzero(waiting[units.arm]), np.flatnonzero(waiting)
        group = Comparison(units, rows, members, "descriptive", self._seed)
        group.caveats.append(NoteCode.RAW_MEANS.note())
        return group

    def _paired(self, units: Units, waiting: Mask) -> Pairing | None:
        group = find_pairing(units, waiting, self._min_sessions, _MIN_DESIGNED_SHARE)
        if group is None:
            return None
        # A trial's sessions may share tickets by chance, and the trial is the more of the two.
        drawn = np.isin(units.arm[_drawn_rows(units)], group.arms).sum()
        if drawn > len(group.kept_rows):
            return None
        if why := objection(units, group.kept_rows):
            self.objections |= dict.fromkeys(group.arms.tolist(), why)
            return None
        group.caveats += without_treatments(units, group.kept_rows, is_drawn=False)[1]
        return group

    def _randomized(self, everyone: Units, waiting: Mask) -> Comparison | None:
        rows = _drawn_rows(everyone)
        least = _MIN_DESIGNED_SHARE * everyone.sessions_by_arm(np.arange(len(everyone)))
        # A few people may run a trial within a large team.
        is_recorded = len(rows) and self._is_drawn.any()
        units, narrow = clustered_within(everyone, rows) if is_recorded else (everyone, [])
        candidates = waiting & has_enough(units, rows, self._min_sessions)
        candidates &= self._is_drawn | (everyone.sessions_by_arm(rows) >= least)
        if candidates.sum() < 2:
            return None
        units, notes = without_treatments(units, rows, is_drawn=True)
        units, rows = alternated(units, rows, is_drawn=True) or (units, rows)
        units = clustered_by_choice(units, rows)
        candidates &= has_enough(units, rows, self._min_sessions)
        could_serve = availability(units, rows, np.flatnonzero(candidates)).could_serve
        found = best_group(units, rows, could_serve, self._min_sessions)
        if found is None:
            return None
        group = Comparison(units, rows[found[1]], found[0], "randomized", self._seed)
        group.caveats += [*notes, *narrow]
        why = disobedience(group)
        if why is None:
            group.effects = controls_for_draws(units, group.rows).effects(group.rows)
            return group
        self.objections |= dict.fromkeys(found[0].tolist(), why)
        return self._downgraded(everyone, group)

    def _downgraded(self, units: Units, logged: Comparison) -> Comparison | None:
        """The same arms on `adjusted` evidence, for traffic that belies its logged propensities."""
        assert logged.sample_ratio_p is not None
        members = np.isin(np.arange(len(units.names)), logged.arms[logged.is_member])
        # With nothing to estimate propensities from, the logged ones are still the best weights.
        group = self._adjusted(units, members, was_drawn=True) if units.covariates else logged
        if group is not None:
            group.evidence = "adjusted"
            group.sample_ratio_p = logged.sample_ratio_p[np.isin(logged.arms, group.arms)]
            if group is logged:
                group.effects = controls_for_choices(units, group.rows, group.rows[:0]).effects(
                    group.rows
                )
                group.caveats.append(NoteCode.NEEDS_DATE.note())
        return group

    def _adjusted(
        self, units: Units, waiting: Mask, *, was_drawn: bool = False
    ) -> Comparison | None:
        candidates = waiting.copy()
        while candidates.sum() > 1:
            outcome = self._try_adjusting(units, candidates, was_drawn)
            if isinstance(outcome, Comparison):
                return outcome
            candidates[outcome] = False
        return None

    def _try_adjusting(self, units: Units, candidates: Mask, was_drawn: bool) -> Comparison | Ints:
        """A group of the candidates, or those to try without; each of these gets its reason."""
        arms = np.flatnonzero(candidates)
        rows: Ints = np.flatnonzero(candidates[units.arm])
        if people_move_after_failures(units, rows):
            self.reasons |= dict.fromkeys(arms.tolist(), NoteCode.MOVED_AFTER_FAILURES.note())
            return arms
        notes = []
        is_retry = retries(units, rows)
        rows, retried = rows[~is_retry], rows[is_retry]
        if len(retried):
            notes.append(NoteCode.RETRIES_LEFT_OUT.note())
            if len(short := self._short(units, rows, arms)):
                names = ", ".join(units.names[arm] for arm in short)
                self.reasons |= dict.fromkeys(arms.tolist(), NoteCode.ONLY_RETRIES.note(names))
                return short
        # A harness is one with its model only if the same people ran both, side by side.
        with_tools = was_drawn or not (units.started is None or people_keep_their_arm(units, rows))
        units, bundled = without_treatments(units, rows, is_drawn=was_drawn, with_tools=with_tools)
        units, rows = alternated(units, rows, is_drawn=False) or (units, rows)
        units = clustered_by_choice(units, rows)
        if len(short := self._too_few_clusters(units, rows, arms)):
            return short
        found = self._overlapping(units, rows, arms)
        some_stayed = found is not None and _hides_a_switch(units, rows, *found)
        if some_stayed:
            # Each person is compared with their own past, and those who stayed show the trend.
            undated = tuple(each for each in units.covariates if each.name != TIME)
            units = replace(units, covariates=undated)
            notes.append(NoteCode.SOME_STAYED.note())
            found = self._overlapping(units, rows, arms)
        if found is None:
            return arms
        members, rows = found
        if len(members) < len(arms):
            return np.setdiff1d(arms, members)
        units = clustered_by_choice(units, rows)
        if len(short := self._too_few_clusters(units, rows, arms)):
            return short
        controls = controls_for_choices(units, rows, retried, by_day=some_stayed)
        if controls.unlinked:
            self.reasons |= dict.fromkeys(controls.unlinked, NoteCode.OWN_USERS.note())
            return np.array(controls.unlinked)
        if len(short := self._short(units, controls.rows, arms)):
            self.reasons |= dict.fromkeys(arms.tolist(), NoteCode.APART_IN_TIME.note())
            return short
        group = Comparison(units, controls.rows, members, "adjusted", self._seed)
        outsider = _trim(group, self._min_sessions)
        if outsider is not None:
            for arm, name in zip(group.arms.tolist(), group.imbalance[2], strict=True):
                self.reasons[arm] = _overlap_note(name)
            return np.array([outsider])
        group.effects = controls.effects(group.rows)
        group.caveats += [*bundled, *notes, *_assumptions(units, controls, was_drawn)]
        return group

    def _short(self, units: Units, rows: Ints, arms: Ints) -> Ints:
        return arms[~has_enough(units, rows, self._min_sessions)[arms]]

    def _too_few_clusters(self, units: Units, rows: Ints, arms: Ints) -> Ints:
        """The arms that lack sessions or clusters at the unit of choice."""
        short = self._short(units, rows, arms)
        if len(short):
            self.reasons |= dict.fromkeys(arms.tolist(), _few_clusters_note(units))
            for arm in arms[units.sessions_by_arm(rows)[arms] < self._min_sessions].tolist():
                self.reasons[arm] = NoteCode.APART_IN_TIME.note()
        return short

    def _overlapping(self, units: Units, rows: Ints, arms: Ints) -> tuple[Ints, Ints] | None:
        """The arms that ran side by side, and the rows on which they did."""
        available = availability(units, rows, arms)
        found = best_group(units, rows, available.could_serve, self._min_sessions)
        # An arm with no obstacle of its own gets that of the first arm that has one.
        for usual in list(available.obstacles.values())[:1]:
            for arm in arms.tolist():
                self.reasons[arm] = _overlap_note(available.obstacles.get(arm, usual))
        if found is None:
            return None
        members, shared = found
        for arm in np.setdiff1d(arms, members).tolist():
            if beside := partners(units, rows, available.could_serve, arm, self._min_sessions):
                self.reasons[arm] = NoteCode.PAIRS_ONLY.note(", ".join(beside))
        return members, rows[shared & np.isin(units.arm[rows], members)]

    def _unrank_imbalanced(self, group: Comparison) -> None:
        is_imbalanced = group.unexplained_imbalance() > _MAX_IMBALANCE
        if (~is_imbalanced).sum() < 2:
            is_imbalanced[:] = True
        for index in np.flatnonzero(is_imbalanced):
            self.reasons[int(group.arms[index])] = _overlap_note(group.imbalance[2][index])
        group.is_member &= ~is_imbalanced


def undersized_arms(units: Units, rows: Ints, needed: int, code: NoteCode) -> dict[int, Note]:
    """The arms that have too few sessions or clusters in these rows, each with the reason."""
    short = np.flatnonzero(~has_enough(units, rows, needed)).tolist()
    if not short:
        return {}
    has_sessions = units.sessions_by_arm(rows) >= needed
    return {
        arm: _few_clusters_note(units) if has_sessions[arm] else code.note(needed) for arm in short
    }


def _hides_a_switch(units: Units, rows: Ints, members: Ints, shared: Ints) -> bool:
    """Whether people switched, but all before the models began to run side by side, or after."""
    if units.started is None or units.day is None or people_keep_their_arm(units, rows):
        return False
    if len(members) < len(np.unique(units.arm[rows])) or not people_keep_their_arm(units, shared):
        return False
    # The same must hold of all the work of that time, or it was not time that hid the switch.
    times = units.started[rows]
    during = (times >= units.started[shared].min()) & (times <= units.started[shared].max())
    return people_keep_their_arm(units, rows[during])


def _few_clusters_note(units: Units) -> Note:
    unit = units.choice_unit
    if unit is None or unit.plural == "users":
        return NoteCode.FEW_USERS.note(MIN_CLUSTERS)
    return NoteCode.FEW_CLUSTERS.note(unit.plural, MIN_CLUSTERS)


def _drawn_rows(units: Units) -> Ints:
    # A unit that was certain of its arm tells nothing about the others.
    return np.arange(0) if units.propensity is None else np.flatnonzero(units.propensity < 1)


def _assumptions(units: Units, controls: Controls, was_drawn: bool) -> Iterator[Note]:
    if units.choice_unit is not None and units.choice_unit.note is not None:
        yield units.choice_unit.note
    yield from controls.notes
    is_logged = units.propensity is not None and np.isfinite(units.propensity[controls.rows]).any()
    if is_logged and not was_drawn:
        yield NoteCode.PROPENSITIES_UNUSED.note()
    if not units.covariates and units.started is None:
        yield NoteCode.NO_COVARIATES.note()


def _trim(group: Comparison, min_sessions: int) -> int | None:
    """Leaves out units that some arm hardly serves; if too few remain, names the arm to blame."""
    sizes = np.bincount(group.arm)
    is_unlikely = group.propensities < _TRIM * sizes / sizes.sum()
    keep = ~is_unlikely.any(1)
    enough = has_enough(group.units, group.rows[keep], min_sessions)[group.arms]
    if keep.mean() < _MIN_SHARE_AFTER_TRIM or not enough.all():
        return int(group.arms[is_unlikely.sum(0).argmax()])
    group.target = group.target * keep
    return None


def _overlap_note(covariate: str) -> Note:
    if covariate == TIME:
        return NoteCode.APART_IN_TIME.note()
    if covariate == USER:
        return NoteCode.APART_IN_PEOPLE.note()
    if covariate == "harness" or covariate.startswith("attributes."):
        return NoteCode.APART_IN_SETUP.note(covariate, covariate.removeprefix("attributes."))
    return NoteCode.APART.note(covariate)
