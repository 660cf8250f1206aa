"""Sorts the arms into groups that can be compared, on the best evidence that each has."""

from collections.abc import Callable, Iterator

import numpy as np

from netlift.causal.comparison import Comparison
from netlift.causal.inference import two_sided_p
from netlift.causal.notes import Note, NoteCode
from netlift.causal.options import Options
from netlift.causal.overlap import MIN_CLUSTERS, availability, best_group, has_enough, partners
from netlift.causal.paired import Pairing, find_pairing
from netlift.causal.units import TIME, Floats, Ints, Mask, Units, adjusted_for_cluster, sums_by

# An experiment or a replay is preferred to all the traffic once it is this share of it.
_MIN_DESIGNED_SHARE = 0.1
# A unit is trimmed where an arm's chance is under this fraction of the arm's share of traffic.
_TRIM = 0.04
_MIN_SHARE_AFTER_TRIM = 0.15
_MAX_IMBALANCE = 0.25
_MISMATCH_P = 0.001
_MISMATCH_SIZE = 0.03
_USER_CONFOUNDING_P = 0.005


class Design:
    """The `groups` that the wanted arms form, and the `reasons` why an arm is in none."""

    def __init__(self, units: Units, wanted: Mask, options: Options) -> None:
        self._min_sessions, self._seed = options.min_sessions, options.seed
        self.groups: list[Comparison | Pairing] = []
        self.reasons: dict[int, Note] = {}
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
        return find_pairing(units, waiting, self._min_sessions, _MIN_DESIGNED_SHARE)

    def _randomized(self, units: Units, waiting: Mask) -> Comparison | None:
        if units.propensity is None:
            return None
        # A unit that was certain of its arm tells nothing about the others.
        rows = np.flatnonzero(units.propensity < 1)
        least = _MIN_DESIGNED_SHARE * units.sessions_by_arm(np.arange(len(units)))
        candidates = waiting & has_enough(units, rows, self._min_sessions)
        candidates &= units.sessions_by_arm(rows) >= least
        if candidates.sum() < 2:
            return None
        could_serve = availability(units, rows, np.flatnonzero(candidates)).could_serve
        found = best_group(units, rows, could_serve, self._min_sessions)
        if found is None:
            return None
        group = Comparison(units, rows[found[1]], found[0], "randomized", self._seed)
        return group if _check_sample_ratio(group) else self._downgraded(group)

    def _downgraded(self, logged: Comparison) -> Comparison | None:
        """The same arms on `adjusted` evidence, for traffic that belies its logged propensities."""
        assert logged.sample_ratio_p is not None
        members = np.isin(np.arange(len(logged.units.names)), logged.arms[logged.is_member])
        # With nothing to estimate propensities from, the logged ones are still the best weights.
        group = self._adjusted(logged.units, members) if logged.units.covariates else logged
        if group is not None:
            group.evidence = "adjusted"
            group.sample_ratio_p = logged.sample_ratio_p[np.isin(logged.arms, group.arms)]
            group.caveats.insert(0, NoteCode.SAMPLE_RATIO.note())
            if group is logged:
                group.caveats.append(NoteCode.NEEDS_DATE.note())
        return group

    def _adjusted(self, units: Units, waiting: Mask) -> Comparison | None:
        candidates = waiting.copy()
        while candidates.sum() > 1:
            rows = np.flatnonzero(candidates[units.arm])
            available = availability(units, rows, np.flatnonzero(candidates))
            found = best_group(units, rows, available.could_serve, self._min_sessions)
            # An arm with no obstacle of its own gets that of the first arm that has one.
            for usual in list(available.obstacles.values())[:1]:
                for arm in np.flatnonzero(candidates).tolist():
                    self.reasons[arm] = _overlap_note(available.obstacles.get(arm, usual))
            if found is None:
                return None
            members, shared = found
            for arm in np.setdiff1d(np.flatnonzero(candidates), members).tolist():
                if beside := partners(units, rows, available.could_serve, arm, self._min_sessions):
                    self.reasons[arm] = NoteCode.PAIRS_ONLY.note(", ".join(beside))
            rows = rows[shared & np.isin(units.arm[rows], members)]
            group = Comparison(units, rows, members, "adjusted", self._seed)
            outsider = _trim(group, self._min_sessions)
            if outsider is None and _users_confound(group):
                return self._adjusted(adjusted_for_cluster(units), candidates)
            if outsider is None:
                group.caveats += _assumptions(units, rows)
                return group
            for arm, name in zip(group.arms.tolist(), group.imbalance[2], strict=True):
                self.reasons[arm] = _overlap_note(name)
            candidates[outsider] = False
        return None

    def _unrank_imbalanced(self, group: Comparison) -> None:
        is_imbalanced = group.unexplained_imbalance() > _MAX_IMBALANCE
        if (~is_imbalanced).sum() < 2:
            is_imbalanced[:] = True
        for index in np.flatnonzero(is_imbalanced):
            self.reasons[int(group.arms[index])] = _overlap_note(group.imbalance[2][index])
        group.is_member &= ~is_imbalanced


def undersized_arms(units: Units, rows: Ints, needed: int, code: NoteCode) -> dict[int, Note]:
    """The arms that have too few sessions or users in these rows, each with the reason."""
    has_sessions = units.sessions_by_arm(rows) >= needed
    return {
        arm: NoteCode.FEW_USERS.note(MIN_CLUSTERS) if has_sessions[arm] else code.note(needed)
        for arm in np.flatnonzero(~has_enough(units, rows, needed)).tolist()
    }


def _check_sample_ratio(group: Comparison) -> bool:
    """Tests that each arm's inverse propensities add up to all units; False if arms differ."""
    shares = group.target / group.target.sum()
    weights = sums_by(group.block, shares / group.own_propensity)
    expected = np.bincount(group.cluster, shares)[:, None]
    excess = group.influence(weights)[:, group.is_member] - expected
    common = excess.mean(1, keepdims=True)
    p_own, p_uneven, p_common = (
        _p_of_sums(each, group.max_degrees) for each in (excess, excess - common, common)
    )
    group.sample_ratio_p = np.ones(len(group.arms))
    group.sample_ratio_p[group.is_member] = np.minimum(2 * np.minimum(p_own, p_common), 1)
    if ((p_uneven < _MISMATCH_P) & (np.abs((excess - common).sum(0)) > _MISMATCH_SIZE)).any():
        return False
    if p_common[0] < _MISMATCH_P and abs(common.sum()) > _MISMATCH_SIZE:
        cause = "a model that was assigned is absent" if common.sum() > 0 else "they are too high"
        group.caveats.append(NoteCode.PROPENSITY_TOTAL.note(cause))
    return True


def _p_of_sums(by_cluster: Floats, degrees: float) -> Floats:
    """The p-value that each column sums to 0, with Bonferroni's correction."""
    errors = np.sqrt(len(by_cluster) * by_cluster.var(0, ddof=1)) + 1e-9
    p: Floats = two_sided_p(by_cluster.sum(0) / errors, degrees) * by_cluster.shape[1]
    return p.clip(max=1)


def _users_confound(group: Comparison) -> bool:
    """Whether users who favour an arm fare differently under any arm (Mundlak's test)."""
    units = group.units
    guides = units.effort if units.guides is None else units.guides
    if not units.is_clustered_by_user or units.is_adjusted_for_cluster:
        return False
    others = np.bincount(group.cluster)[group.cluster] - 1
    values = guides[0, group.rows].astype(np.float64)
    known = np.isfinite(values)
    if not (known & (others > 0)).any():
        return False
    values[~known] = 0
    residuals = values - group.own(group.learners.expected(values[None], known)[0])
    weights = group.target * (known & (others > 0))
    totals = np.maximum(group.by_arm(weights), 1e-300)
    scores = np.empty((group.clusters, len(group.arms)))
    for arm in range(len(group.arms)):
        is_own = (group.arm == arm) * 1.0
        habit = (sums_by(group.cluster, is_own)[group.cluster] - is_own) / np.maximum(others, 1)
        habit -= (group.by_arm(weights * habit) / totals)[group.arm]
        scores[:, arm] = sums_by(group.cluster, weights * habit * residuals)
    return bool(_p_of_sums(scores, group.max_degrees).min() < _USER_CONFOUNDING_P)


def _assumptions(units: Units, rows: Ints) -> Iterator[Note]:
    if units.is_adjusted_for_cluster:
        yield NoteCode.USER_ADJUSTED.note()
    if units.propensity is not None and np.isfinite(units.propensity[rows]).any():
        yield NoteCode.PROPENSITIES_UNUSED.note()
    if not units.covariates:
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
    return NoteCode.APART_IN_TIME.note() if covariate == TIME else NoteCode.APART.note(covariate)
