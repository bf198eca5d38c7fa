"""Accuracy and noise flags on public labelled sets: python -m benchmarks.methods.scores BATTERY [METHOD ...]

A set's score is the adjusted Rand index of the labels against its first reference, without the reference's noise.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score, f1_score

from benchmarks.timing import print_header, print_row
from peakline_engine import cluster, parse_options
from peakline_engine.methods import METHODS

GROUPS = {
    "tuning": "atom chainlink hepta lsun target tetra twodiamonds wingnut dense ring_noisy zigzag a1 aggregation "
    "compound d31 flame jain pathbased r15 spiral iris wine",
    "check": "fuzzyx line parabolic ring ring_outliers zigzag_noisy zigzag_outliers hdbscan iris5 square ecoli glass "
    "ionosphere sonar statlog wdbc yeast",
    "chameleon": "chameleon_t4_8k chameleon_t5_8k chameleon_t7_10k chameleon_t8_8k",
}


def options_for(method, truth):
    """Only a method that needs the cluster count is told it."""
    needs_count = METHODS[method].model_fields["n_clusters"].is_required()
    return {"method": method, "n_clusters": len(set(truth) - {-1}) if needs_count else None}


def measure(method, path):
    with np.load(path) as data:
        points, truth = data["points"].astype(float), data["labels"][0]
    result, noise = cluster(points, parse_options(options_for(method, truth))), truth < 0
    return {
        "ari": adjusted_rand_score(truth[~noise], result.labels[~noise]),
        "clusters": len(result.sizes),
        "flagged": np.nan if noise.any() else result.noise.mean(),
        "f1": f1_score(noise, result.noise, zero_division=0),
    }


def main(battery, *methods):
    paths = {path.stem.partition("_")[2]: path for path in Path(battery).glob("*/*.npz")}
    methods, found = methods or METHODS, {group: [] for group in GROUPS}
    print_header("ARI / clusters", *methods)
    for group, names in GROUPS.items():
        for name in names.split():
            found[group].append([measure(method, paths[name]) for method in methods])
            print_row(name, *(f"{one['ari']:.2f} / {one['clusters']}" for one in found[group][-1]))
    for title, group, figure in (
        ("Mean ARI, tuning sets", "tuning", "ari"),
        ("Mean ARI, check sets", "check", "ari"),
        ("Flagged as noise, noise-free tuning sets", "tuning", "flagged"),
        ("F1 of the noise flag, chameleon sets", "chameleon", "f1"),
    ):
        means = np.nanmean([[one[figure] for one in row] for row in found[group]], axis=0)
        print_row(title, *(f"{mean:.3f}" for mean in means))


if __name__ == "__main__":
    main(*sys.argv[1:])
