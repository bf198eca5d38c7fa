"""Writes shops.csv, made-up shops of three kinds, as a spreadsheet would export them."""

import csv
from pathlib import Path

import numpy as np

# The count, then the typical floor area, yearly sales, staff and share of online sales.
KINDS = {
    "Kiosk": (70, 40, 180_000, 3, 0.03),
    "Market": (50, 900, 4_200_000, 38, 0.08),
    "Depot": (30, 2400, 2_600_000, 14, 0.62),
}
REGIONS = ["North", "South", "East", "West"]
NOTES = ["", "", "", "Refitted, spring", 'Has a "click and collect" desk', "Café next door"]

random = np.random.default_rng(0)
kinds = random.permutation([kind for kind, (count, *_) in KINDS.items() for _ in range(count)])
numbers = np.sort(random.choice(np.arange(1000, 9999), len(kinds), replace=False))
with Path(__file__).with_name("shops.csv").open("w", encoding="utf-8-sig", newline="") as file:
    table = csv.writer(file)
    table.writerow(["Shop ID", "Name", "Region", "Area (m²)", "Sales", "Staff", "Online", "Notes"])
    for number, kind in zip(numbers, kinds, strict=True):
        area, sales, staff, online = KINDS[kind][1:] * random.lognormal(sigma=0.12, size=4)
        cells = [f"{area:,.0f}", f"€{sales:,.2f}", f"{staff:.0f}", f"{online:.1%}"]
        table.writerow([number, f"{kind} {number}", random.choice(REGIONS), *cells, random.choice(NOTES)])
