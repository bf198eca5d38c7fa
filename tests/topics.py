"""Generated rows that behave like embeddings."""

import numpy as np


def directions(random, count, columns):
    rows = random.normal(size=(count, columns))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def near_copies(originals, counts, random):
    """The copies, and each one's original."""
    original = np.repeat(range(len(originals)), counts)
    return originals[original] + 0.1 * directions(random, len(original), originals.shape[1]), original


def topics(random, themes=4, each=4, rows=120, columns=384):
    """Topics that overlap, in themes. Each row mixes its topic with a few of many shared words."""
    topic = np.repeat(range(themes * each), rows)
    centres = 0.45 * directions(random, themes, columns).repeat(each, 0) + 0.55 * directions(
        random, themes * each, columns
    )
    words = directions(random, 150, columns)[random.integers(150, size=(len(topic), 3))].sum(axis=1)
    return centres[topic] + 0.45 * words + 0.4 * directions(random, len(topic), columns), topic, topic // each
