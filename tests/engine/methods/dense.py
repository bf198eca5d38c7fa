"""The five methods' formulas on the full distance matrix, as plainly as they can be written."""

from collections import Counter
from math import ceil, sqrt

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans


class Rows:
    def __init__(self, points):
        self.points, self.n = points, len(points)
        self.d = cdist(points, points).astype(np.float32).astype(float)  # as the graph stores them
        self.sorted = np.argsort(self.d, axis=1, kind="stable")[:, 1:]
        self.min_size = max(3, ceil(sqrt(self.n) / 2))

    def nearest(self, k):
        """Whether j is among the k nearest of i."""
        listed = np.zeros((self.n, self.n), bool)
        np.put_along_axis(listed, self.sorted[:, :k], True, axis=1)
        return listed

    def radius(self, share):
        return np.sort(self.d[self.d > 0])[max(1, round(share * self.n * (self.n - 1))) - 1]

    def density(self, radius, kernel, weights=1):
        return ((np.exp(-((self.d / radius) ** 2)) if kernel == "gaussian" else self.d < radius) * weights).sum(1) - 1.0

    def peaks(self, density):
        order = np.argsort(-density, kind="stable")
        parent, separation = np.full(self.n, order[0]), np.full(self.n, self.d[order[0]].max())
        for rank, i in enumerate(order[1:], 1):
            parent[i] = order[self.d[i, order[:rank]].argmin()]
            separation[i] = self.d[i, parent[i]]
        return order, parent, separation

    def natural_eigenvalue(self):
        unreached = [self.n] + [np.sum(~self.nearest(r).any(axis=0)) for r in range(1, 33)]
        return next(r for r in range(1, 33) if unreached[r] in (0, unreached[r - 1]) or r == 32)

    def vote(self, cores, voters):
        labels = cores.copy()
        for i in np.flatnonzero(cores < 0):
            if votes := Counter(cores[j] for j in self.sorted[i] if voters[i, j] and cores[j] >= 0):
                labels[i] = votes.most_common(1)[0][0]
        return labels[np.where(labels >= 0, self.d, np.inf).argmin(axis=1)]


def density_peaks(rows, kernel, weights=1):
    radius = rows.radius(min(0.5, max(0.02, 8 / (rows.n - 1))))
    density = rows.density(radius, kernel, weights)
    order, parent, separation = rows.peaks(density)
    gamma = density * separation
    ranked = sorted(order, key=lambda i: -gamma[i])
    slopes = -np.diff(np.log(np.maximum(gamma[ranked], 1e-12 * gamma.max())))
    most = max(2, min(rows.n // 3, max(10, ceil(sqrt(rows.n)))))
    centres = ranked[: max(range(2, most + 1), key=lambda i: (slopes[i - 1] - slopes[i]) * max(i, 15))]
    labels = np.full(rows.n, -1)
    for i in order:
        labels[i] = centres.index(i) if i in centres else labels[parent[i]]
    meeting = np.where((labels[:, None] != labels) & (rows.d <= radius), (density[:, None] + density) / 2, 0)
    halo = density < [meeting[labels == label].max() for label in labels]
    halo[centres] = False
    return {"labels": labels, "border": halo, "density": density, "separation": separation, "centres": centres}


def natural_peaks(rows):
    density = rows.density(rows.radius(0.02), "cutoff")
    order, _, separation = rows.peaks(density)
    k = max(rows.natural_eigenvalue(), 10)
    mutual = rows.nearest(k) & rows.nearest(k).T
    relay, low = 5 * mutual.sum(axis=1) >= 4 * k, separation <= separation.mean()
    seed_of, sizes = np.full(rows.n, -1), {}
    for seed in sorted(order, key=lambda i: -density[i] * separation[i]):
        if seed_of[seed] < 0:
            seed_of[seed], spreaders = seed, [seed]
            for i in spreaders:
                marked = np.flatnonzero(mutual[i] & (seed_of < 0))
                seed_of[marked] = seed
                spreaders += list(marked[relay[marked]])
            sizes[seed] = len(spreaders)
    centres = [seed for seed in sizes if sizes[seed] >= rows.min_size] or [max(sizes, key=sizes.get)]
    cores = np.where(np.isin(seed_of, centres) & (low | (seed_of == np.arange(rows.n))), seed_of, -1)
    return {"labels": rows.vote(cores, mutual), "density": density, "separation": separation, "centres": centres}


def natural_graph(rows):
    k = 2 * rows.natural_eigenvalue()
    edges = rows.nearest(k)
    reverse, outward = edges.sum(axis=0), (rows.d * edges).sum(axis=1) / k
    inward = np.where(reverse > 0, (rows.d * edges).sum(axis=0) / np.maximum(reverse, 1), outward)
    directions = (rows.points[:, None] - rows.points) / (rows.d + np.eye(rows.n))[..., None]
    lopsided = np.linalg.norm((directions * edges[..., None]).sum(axis=1) / k, axis=1)
    attributes = np.c_[(edges & edges.T).sum(axis=1), reverse, np.log(outward), np.log(inward), lopsided]
    attributes = attributes + edges @ attributes / k
    means = KMeans(2, n_init=10, random_state=0).fit((attributes - attributes.mean(0)) / attributes.std(0))
    clean = means.labels_ == means.cluster_centers_[:, 0].argmax()
    whole = connected_components(edges, connection="strong")[1]
    for members in whole == np.unique(whole)[:, None]:
        if members.sum() > 2 * k and clean[members].sum() <= k and clean[members].mean() < 0.25:
            clean[members] = True
    parts = connected_components(edges & clean & clean[:, None], connection="strong")[1]
    sizes = np.bincount(parts, clean)
    cores = np.where((sizes[parts] >= rows.min_size) | (parts == sizes.argmax()), parts, -1)
    return {"labels": rows.vote(cores, edges), "border": cores < 0}


def spectrum(similarity):
    """The number of components, and all eigenvectors of the normalised similarity, largest eigenvalue first."""
    degrees = similarity.sum(axis=1)
    count, components = connected_components(similarity > 0)
    first = np.sqrt(degrees)[:, None] * (components[:, None] == np.arange(count))
    first /= np.linalg.norm(first, axis=0)
    others = np.linalg.eigh(similarity / np.sqrt(np.outer(degrees, degrees)) - 3 * first @ first.T)[1]
    return count, np.hstack([first, others[:, : count - 1 : -1]])


def split(vectors):
    points, count = vectors / np.linalg.norm(vectors, axis=1, keepdims=True), vectors.shape[1]
    means = KMeans(count, n_init=10, random_state=0).fit(points)
    spread = np.linalg.norm(points - means.cluster_centers_[means.labels_], axis=1).mean()
    return {"labels": means.labels_, "fitness": pdist(means.cluster_centers_).min() / max(1e-6, spread)}


def self_tuning_spectral(rows, count):
    close = ((rows.d > 0) & (rows.d < rows.radius(0.025))).astype(float)
    scales = np.sort(rows.d, axis=1)[:, 2]
    similarity = np.exp(-(rows.d**2) / (np.outer(scales, scales) * (close @ close + 1)))
    similarity = np.maximum(similarity, 1e-12) * (rows.nearest(15) | rows.nearest(15).T)
    return split(spectrum(similarity)[1][:, :count])


def adaptive_spectral(rows):
    density = rows.density(rows.radius(0.02), "cutoff")
    order, _, separation = rows.peaks(density)
    separation[order[0]] = separation[order[1:]].max()
    gamma, rank = density * separation, np.argsort(order)
    residual = separation - np.polyval(np.polyfit(density, separation, 1), density)
    step, trials = 1 + np.abs(density[:, None] - density) / max(1, density.max()), {}
    for k in (6, 8, 10, 12, 15, 20, 25, 30):
        edges = rows.nearest(k)
        hop = (edges | np.eye(rows.n, dtype=bool)).astype(float)
        near = hop @ hop > 0
        scales = near @ ((rows.d * edges).sum(axis=1) / k) / near.sum(axis=1)
        similarity = np.maximum(np.exp(-(rows.d**2) * step / np.outer(scales, scales)), 1e-12) * (edges | edges.T)
        apart, vectors = spectrum(similarity)
        degrees = similarity.sum(axis=1)
        g = vectors - degrees @ vectors / degrees.sum()
        scores = np.diag(g.T @ (np.diag(degrees) - similarity) @ g) / (degrees @ g**2)
        candidate = ~(edges & (rank < rank[:, None])).any(axis=1)
        tests = [test > test.mean() + z * test.std() for test in (gamma, residual) for z in (2, 3, 4, 5)]
        counts = {max(2, apart, np.sum(candidate & test)) for test in tests}
        for count in counts | {apart} - {1}:
            picked = apart + np.argsort(scores[apart : count + 10])[: count - apart]
            trial = split(vectors[:, [*range(apart), *picked]]) | {"neighbours": k}
            trial["fitness"] = trial["fitness"] if count in counts else 7
            sound = np.bincount(trial["labels"]).min() >= rows.min_size
            trials[sound, float(f"{trial['fitness']:.6g}"), count, -k] = trial
    return trials[max(trials)]
