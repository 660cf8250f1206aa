"""Which arms ran side by side, and on which units."""

from dataclasses import dataclass

import numpy as np

from netlift.causal.units import Covariate, Floats, Ints, Mask, Units

MIN_CLUSTERS = 4
# An absence is structural when chance would give it less than once in e^7, or 1,100, studies.
_SURPRISAL = 7.0
_MIN_GAP_SHARE = 0.02
# One more arm is worth keeping as little as an eighth of the units.
_WORTH_OF_AN_ARM = 8.0
_MIN_SHARE_OF_ARM = 0.03
_MAX_PATTERNS = 40


@dataclass(frozen=True)
class Availability:
    # Arms by units: whether the arm could have served the unit.
    could_serve: Mask
    # For each arm, the covariate that rules it out most often.
    obstacles: dict[int, str]


def availability(units: Units, rows: Ints, arms: Ints) -> Availability:
    """The units that each arm could have served: all but where it is significantly absent."""
    could_serve = np.zeros((len(units.names), len(rows)), bool)
    could_serve[arms] = True
    worst: dict[int, tuple[int, str]] = {}
    pair, arm_of_pair = units.arm_clusters[0][rows], units.arm_clusters[1]
    for covariate in (each.take(rows) for each in units.covariates):
        if covariate.codes.min() == covariate.codes.max():
            continue
        codes, run_arm = _runs(covariate, pair, arm_of_pair)
        find = _absent_levels if covariate.values is None else _absent_ranges
        for index in arms.tolist():
            is_absent = find(codes, run_arm == index)
            if is_absent.any():
                ruled_out = is_absent[covariate.codes]
                could_serve[index] &= ~ruled_out
                # Text comes before time: a harness explains why the times differ.
                count = int(ruled_out.sum()) * (2 if covariate.values is None else 1)
                worst[index] = max(worst.get(index, (0, "")), (count, covariate.name))
    return Availability(could_serve, {index: name for index, (_, name) in worst.items()})


def _runs(covariate: Covariate, pair: Ints, arm_of_pair: Ints) -> tuple[Ints, Ints]:
    """Sorted codes and their arms, with a cluster's run on one arm counted once."""
    bits = len(arm_of_pair).bit_length()
    keys = np.sort(covariate.codes.astype(np.int64) << bits | pair)
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    return keys >> bits, arm_of_pair[keys & (1 << bits) - 1]


def _is_surprising(gaps: Ints, usual_share: Floats, tries: int) -> Mask:
    surprisal = -gaps * np.log1p(-np.minimum(usual_share, 0.7))
    is_surprising: Mask = surprisal > _SURPRISAL + np.log(tries)
    return is_surprising


def _absent_levels(codes: Ints, is_own: Mask) -> Mask:
    counts = np.bincount(codes)
    is_missing = np.bincount(codes[is_own], minlength=len(counts)) == 0
    elsewhere = is_own.sum() / np.maximum(len(codes) - counts, 1)
    is_absent: Mask = is_missing & _is_surprising(counts, elsewhere, int(np.count_nonzero(counts)))
    return is_absent


def _absent_ranges(codes: Ints, is_own: Mask) -> Mask:
    size = int(codes[-1]) + 1
    edges = np.concatenate([[-1], codes[is_own], [size]])
    below = np.concatenate([[0], np.cumsum(np.bincount(codes))])
    start, stop = below[edges[:-1] + 1], below[edges[1:]]
    gaps = np.maximum(stop - start, 0)
    # Against its share right beside the gap: a share that tapers off is no absence.
    held = np.concatenate([[0], np.cumsum(is_own)])
    before, after = np.maximum(start - gaps, 0), np.minimum(stop + gaps, len(codes))
    nearby = (held[after] - held[before]) / np.maximum(after - before - gaps, 1)
    is_gap = _is_surprising(gaps, np.maximum(nearby, 0), len(gaps))
    is_absent = np.zeros(size, bool)
    for index in np.flatnonzero(is_gap & (gaps >= _MIN_GAP_SHARE * len(codes))):
        is_absent[edges[index] + 1 : edges[index + 1]] = True
    return is_absent


def has_enough(units: Units, rows: Ints | Mask, min_sessions: int) -> Mask:
    sessions, clusters = units.sessions_by_arm(rows), units.clusters_by_arm(rows)
    return (sessions >= min_sessions) & (clusters >= MIN_CLUSTERS)


def best_group(
    units: Units, rows: Ints, could_serve: Mask, min_sessions: int
) -> tuple[Ints, Mask] | None:
    """The arms to compare, and the rows that any of them could have served."""
    arm = units.arm[rows]
    totals = np.bincount(arm, minlength=len(units.names))
    best, best_score = None, -np.inf
    for pattern in _common_patterns(could_serve):
        members = pattern
        while members.sum() > 1:
            shared: Mask = np.logical_and.reduce(could_serve[members])
            counts = np.bincount(arm[shared], minlength=len(totals))
            fit = members & has_enough(units, rows[shared], min_sessions)
            fit &= counts >= _MIN_SHARE_OF_ARM * totals
            if (fit == members).all():
                score = np.log(counts[members].sum()) + members.sum() * np.log(_WORTH_OF_AN_ARM)
                if score > best_score:
                    best, best_score = (np.flatnonzero(members), shared), score
                break
            # Without its scarcest arm, the others may share enough.
            members = members.copy()
            members[np.where(members & ~fit, totals, len(rows) + 1).argmin()] = False
    return best


def partners(units: Units, rows: Ints, could_serve: Mask, arm: int, min_sessions: int) -> list[str]:
    """The arms with which this one alone shares enough."""
    return [
        name
        for other, name in enumerate(units.names)
        if other != arm
        and has_enough(units, rows[could_serve[arm] & could_serve[other]], min_sessions)[
            [arm, other]
        ].all()
    ]


def _common_patterns(could_serve: Mask) -> list[Mask]:
    sample = could_serve[:, :: -(-could_serve.shape[1] // 20_000)]
    packed = np.ascontiguousarray(np.packbits(sample, axis=0).T)
    keys = packed.view(f"S{packed.shape[1]}").ravel()
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return [sample[:, at] for at in first[np.argsort(-counts, kind="stable")[:_MAX_PATTERNS]]]
