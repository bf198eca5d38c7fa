"""Finds where somebody stayed, from a week of generated GPS fixes, and draws places.png.

With `peakline serve` running: python examples/places.py [HOST:PORT]
"""

import sys
from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from peakline_client import Client

# Latitude, longitude, fixes in a visit, and their scatter in metres.
STOPS = {
    "home": (59.9300, 10.7150, 600, 10),
    "cafe": (59.9235, 10.7310, 25, 6),
    "office": (59.9130, 10.7400, 450, 20),
    "park": (59.9180, 10.7620, 50, 35),
    "shop": (59.9310, 10.7440, 20, 8),
}
DAYS, FIXES_ON_A_TRIP = 7, 12
DEGREES_PER_METRE = 1 / (111_200 * np.array([1, np.cos(np.radians(59.92))]))


def week_of_fixes():
    """A pile of fixes at each stop, and a thin trail from each to the next."""
    random = np.random.default_rng(0)
    stops, parts = [*STOPS.values()], []
    for (*here, count, scatter), (*there, _, _) in pairwise(stops * DAYS + stops[:1]):
        parts.append(random.normal(here, scatter * DEGREES_PER_METRE, (count, 2)))
        trail = here + random.random((FIXES_ON_A_TRIP, 1)) * np.subtract(there, here)
        parts.append(random.normal(trail, 8 * DEGREES_PER_METRE))
    return np.concatenate(parts).round(5)  # as a receiver does, so many fixes are equal


def draw(fixes, result, path):
    figure = Figure(figsize=(8, 6), layout="constrained")
    axes = figure.add_subplot(xlabel="longitude", ylabel="latitude", aspect=DEGREES_PER_METRE[1] / DEGREES_PER_METRE[0])
    axes.scatter(*fixes[result.noise].T[::-1], s=4, color="silver", label="on the way")
    for place, radius in enumerate(result.radii):
        members = fixes[(result.labels == place) & ~result.noise]
        axes.scatter(*members.T[::-1], s=4, label=f"place {place}, radius {radius:.0f} m")
    axes.legend(markerscale=3)
    figure.savefig(path)


def main(address="127.0.0.1:50051"):
    fixes = week_of_fixes()
    with Client(address) as client:
        # A place is 100 fixes or more, in steps of up to 15 m. That leaves the trails out.
        result = client.cluster(fixes, metric="haversine", min_cluster_size=100, max_link_distance=15)

    for place, (latitude, longitude) in enumerate(result.centres):
        stays, radius = result.members[place], result.radii[place]
        print(f"place {place} at {latitude:.4f}, {longitude:.4f}: {stays} fixes within {radius:.0f} m")
    print(f"{result.noise.sum()} of {len(fixes)} fixes are on the way")
    draw(fixes, result, "places.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
