"""Groups texts that say the same thing."""

from collections import Counter

import numpy as np

from netlift.intent.classifier import Classifier

# The mean cosine distance between two groups, beyond which they stay apart.
_MAX_DISTANCE = 0.42
# Longer texts cluster by their subject, and not by what they ask.
_MAX_CHARACTERS = 120


def central_texts(counts: Counter[str], classifier: Classifier, limit: int) -> dict[str, str]:
    """Each text's most typical cluster member. Long texts and those past `limit` stand alone."""
    central = {text: text for text in counts}
    texts = [text for text, _ in counts.most_common() if len(text) <= _MAX_CHARACTERS][:limit]
    if len(texts) < 2:
        return central
    from scipy.cluster.hierarchy import fcluster, linkage

    vectors = classifier.embed(texts)
    groups = fcluster(linkage(vectors, "average", "cosine").clip(0), _MAX_DISTANCE, "distance")
    weights = np.array([counts[text] for text in texts])
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        closeness = vectors[members] @ (weights[members] @ vectors[members])
        typical = texts[members[closeness.round(5).argmax()]]
        central.update((texts[member], typical) for member in members)
    return central
