"""Groups texts that say the same thing."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Embed = Callable[[Sequence[str]], NDArray[np.float32]]

# The mean cosine distance between two groups, beyond which they stay apart.
_MAX_DISTANCE = 0.42


def central_texts(counts: Counter[str], embed: Embed, max_embedded: int) -> dict[str, str]:
    """For each text, the most typical one of its group. Those beyond the cap stand alone."""
    central = {text: text for text in counts}
    texts = [text for text, _ in counts.most_common(max_embedded)]
    if len(texts) < 2:
        return central
    from scipy.cluster.hierarchy import fcluster, linkage

    vectors = embed(texts)
    groups = fcluster(linkage(vectors, "average", "cosine").clip(0), _MAX_DISTANCE, "distance")
    weights = np.array([counts[text] for text in texts])
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        closeness = vectors[members] @ (weights[members] @ vectors[members])
        typical = texts[members[closeness.round(5).argmax()]]
        central.update((texts[member], typical) for member in members)
    return central
