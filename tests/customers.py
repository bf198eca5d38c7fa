"""A table as a shop has it: three kinds of customer, in mixed units, with gaps, categories, a flag and a time."""

import numpy as np
import pandas as pd


def customers(rows=900, seed=0, gaps=0.03):
    """The table, and each row's kind."""
    random = np.random.default_rng(seed)
    kind = random.integers(3, size=rows)
    table = pd.DataFrame(
        {
            "age": np.array([25, 45, 65])[kind] + random.normal(0, 2.5, rows),
            "spend": np.array([9000, 1000, 5000])[kind] + random.normal(0, 400, rows),
            "rating": np.array([2.0, 4.5, 3.2])[kind] + random.normal(0, 0.2, rows),
            "plan": np.array(["basic", "plus", "größt"])[np.where(random.random(rows) < 0.8, kind, 0)],
            "region": random.choice(["north", "south", "east", "west"], rows),
            "joined": pd.to_datetime(1.6e9 + 2e7 * kind + random.integers(0, 10**7, rows), unit="s"),
            "newsletter": random.random(rows) < 0.5,
        }
    ).round({"age": 1, "spend": 2, "rating": 2})
    for name in "age", "spend", "plan", "joined":
        table[name] = table[name].mask(random.random(rows) < gaps)
    return table, kind
