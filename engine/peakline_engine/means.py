"""The step that every k-means here shares."""

import numpy as np
import scipy.sparse as sp


def cluster_means(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    masses = np.bincount(labels, weights)
    shares = (weights / masses[labels]).astype(points.dtype)
    return sp.csc_array((shares, labels, np.arange(len(labels) + 1)), (len(masses), len(labels))) @ points
