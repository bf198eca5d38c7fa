"""Draws every method on the same generated shapes: python -m benchmarks.methods.picture docs/images/methods.png"""

import sys

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs, make_circles, make_moons

from benchmarks.methods.scores import options_for
from peakline_engine import cluster, parse_options
from peakline_engine.methods import METHODS


def shapes():
    grid = [[4.5 * (place % 3), 4.5 * (place // 3)] for place in range(9)]
    moons, sides = make_moons(1400, noise=0.06, random_state=0)
    scatter = np.random.default_rng(0).uniform([-1.4, -1], [2.4, 1.5], (100, 2))
    return {
        "touching blobs": make_blobs(1800, centers=grid, random_state=0),
        "uneven blobs": make_blobs(
            [1000, 300, 120], centers=[[0, 0], [4, 0], [2, 8]], cluster_std=[0.8, 0.3, 1.5], random_state=0
        ),
        "rings": make_circles(1500, noise=0.05, factor=0.5, random_state=0),
        "moons in noise": (np.vstack([moons, scatter]), np.r_[sides, [-1] * len(scatter)]),
    }


def draw(axes, points, result):
    colours = np.delete(colormaps["tab10"].colors, 7, axis=0)  # grey is for noise
    kept = ~result.noise
    opacity = np.where(result.border[kept], 0.3, 1)
    axes.scatter(*points[kept].T, s=4, linewidths=0, c=np.c_[colours[result.labels[kept] % len(colours)], opacity])
    axes.scatter(*points[result.noise].T, s=7, linewidths=0.5, c="grey", marker="x")
    axes.scatter(*result.centres.T, s=22, c="white", edgecolors="black")
    axes.set(xticks=[], yticks=[], xlabel=f"{len(result.sizes)} found")


def main(path):
    figure, sets = Figure(figsize=(13, 9), layout="constrained"), shapes()
    grid = figure.subplots(len(sets), len(METHODS))
    for row, (name, (points, truth)) in zip(grid, sets.items(), strict=True):
        row[0].set_ylabel(name, size="large")
        for axes, method in zip(row, METHODS, strict=True):
            draw(axes, points, cluster(points, parse_options(options_for(method, truth))))
    for axes, method in zip(grid[0], METHODS, strict=True):
        axes.set_title(method)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
