"""How far auto's results can be trusted from one day to the next: python -m benchmarks.day_to_day BATTERY [EVENTS]"""

import argparse
from itertools import pairwise
from pathlib import Path

import duckdb
import numpy as np
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.metrics.cluster import contingency_matrix

from benchmarks.timing import print_header, print_row
from peakline_engine import Peakline
from training import sets

RANDOM, DRAWS, STEPS, WINDOW_DAYS, TOPIC_ROWS = np.random.default_rng(7), 4, 30, 28, 100


def shuffled(battery, group):
    return [data.subset(RANDOM.permutation(len(data.points))) for data in sets.in_folder(battery, group)]


def ids(fitted):
    return np.append(fitted.cluster_ids_, -1)[fitted.labels_]


def after_dropping_rows(everything):
    """The ARI between fits with and without a twentieth of the rows, and the AUCs of stability and confidence."""
    agreements, lasted, stabilities, confidences = [], [], [], []
    for data in everything:
        fitted, rows = Peakline().fit(data.points), len(data.points)
        labels, classes = fitted.result_.labels, np.unique(data.references[0], return_inverse=True)[1]
        confidences.append(
            roc_auc_score(contingency_matrix(labels, classes).argmax(1)[labels] == classes, fitted.confidence_)
        )
        for _ in range(DRAWS):
            kept = RANDOM.permutation(rows)[: int(0.95 * rows)]
            again = Peakline().fit(data.points[kept])
            agreements.append(adjusted_rand_score(fitted.labels_[kept], again.labels_))
            shared = contingency_matrix(labels[kept], again.result_.labels)
            lasted.extend((shared / (shared.sum(1)[:, None] + shared.sum(0) - shared)).max(1) > 0.75)
            stabilities.extend(fitted.stability_[np.unique(labels[kept])])
    return np.mean(agreements), roc_auc_score(lasted, stabilities), np.mean(confidences)


def flagged_as_new(texts):
    """The share flagged of other sets' rows, and the most by which that of held-back rows passes the fit's."""
    strangers, alarms = [], []
    for data in texts:
        known, held_back = np.split(data.points, [len(data.points) * 4 // 5])
        fitted = Peakline().fit(known)
        strangers += [fitted.assign(other.points).noise.mean() for other in texts if other is not data]
        alarms.append(fitted.assign(held_back).noise.mean() - fitted.result_.noise.mean())
    return np.mean(strangers), max(alarms)


def followed(points, selections, **options):
    """The mean share of the kept rows that change id from one selection to the next, and the last fit."""
    fitted, steps = None, []
    for selected in selections:
        fitted, of_row = Peakline(**options).fit(points[selected], previous=fitted), np.full(len(points), np.nan)
        of_row[selected] = ids(fitted)
        steps.append(of_row)
    return np.mean([np.mean((b - a)[~np.isnan(b - a)] != 0) for a, b in pairwise(steps)]), fitted


def while_growing(texts, shares):
    """The share that changes id in a step, and how far the last score lies under a fresh fit's."""
    found = []
    for data in texts:
        changed, last = followed(data.points, [slice(round(share * len(data.points))) for share in shares])
        found.append((changed, sets.score(data, Peakline().fit_predict(data.points)) - sets.score(data, last.labels_)))
    return np.mean(found, axis=0)


def births(data):
    """Whether each topic is reported as born if it arrives last, along with as many rows of the others."""
    topic = data.references[0]
    for held in np.flatnonzero(np.bincount(topic[topic >= 0]) >= TOPIC_ROWS):
        others, own = data.points[topic != held], data.points[topic == held][:TOPIC_ROWS]
        later = Peakline().fit(np.vstack([others, own]), previous=Peakline().fit(others[:-TOPIC_ROWS]))
        born = [change.cluster_id for change in later.changes_ if change.kind == "born"]
        yield np.isin(ids(later)[-TOPIC_ROWS:], born).mean() > 0.5


def moving_window(events):
    table = duckdb.read_parquet(str(events)).select("epoch(time) / 86400 AS day, lat, lon").fetchnumpy()
    day, places = table["day"] - table["day"].min(), np.column_stack([table["lat"], table["lon"]])
    windows = [(day >= start) & (day < start + WINDOW_DAYS) for start in range(int(day.max()) - WINDOW_DAYS)]
    return followed(places, windows, metric="haversine")[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("battery", type=Path)
    parser.add_argument("events", type=Path, nargs="?", help="a Parquet file with time, lat and lon")
    arguments = parser.parse_args()
    texts = shuffled(arguments.battery, "text")
    print_header("Check", "Result")
    names = "ARI after dropping 5% of the rows", "AUC of `stability` in that test", "AUC of `confidence`"
    for name, value in zip(names, after_dropping_rows(texts + shuffled(arguments.battery, "features")), strict=True):
        print_row(name, f"{value:.3f}")
    strangers, alarms = flagged_as_new([data for data in texts if not data.name.endswith("e5")])  # one model's
    print_row("Texts of another set that `assign` flags", f"{strangers:.1%}")
    print_row("Held-back texts flagged, beyond the fit's share, in the worst set", f"{alarms:.1%}")
    growth = {
        "a tenth of its first size": np.arange(10, 11 + STEPS) / (10 + STEPS),
        "a tenth": 1.1 ** np.arange(-STEPS, 1),
    }
    for name, shares in growth.items():
        changed, loss = while_growing(texts, shares)
        print_row(f"A text set grows {STEPS} times by {name}: ids changed, and ARI lost", f"{changed:.1%}, {loss:.3f}")
    born = [outcome for data in texts for outcome in births(data)]
    print_row(f"Held-back topics of {TOPIC_ROWS} rows reported as born", f"{sum(born)} of {len(born)}")
    if arguments.events:
        print_row(
            f"Ids changed when a window of {WINDOW_DAYS} days moves by one", f"{moving_window(arguments.events):.1%}"
        )


if __name__ == "__main__":
    main()
