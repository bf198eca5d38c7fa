"""A producer to be killed: python -m tests.service.producer ADDRESS DATASET NUMBER STEP.

It prints each offset that is acknowledged. It starts a little before where it stopped, and sends STEP rows at a time.
"""

import sys

import numpy as np

from peakline_client import Client

ROWS = 500_000


def rows_of(number):
    random = np.random.default_rng(number)
    return (random.normal(size=(ROWS, 2)) + 20 * random.integers(3, size=(ROWS, 2))).astype(np.float32)


def main(address, dataset, number, step):
    number, step = int(number), int(step)
    rows, ids, name = rows_of(number), number * ROWS + np.arange(ROWS), f"producer {number}"
    with Client(address) as client:
        stopped = client.offset(dataset, name)
        print(stopped, flush=True)
        sys.stdin.read()  # so that all producers work at once
        for start in range(max(0, stopped - 2500), ROWS, step):
            part = slice(start, start + step)
            print(client.append(dataset, rows[part], producer=name, ids=ids[part], offset=start), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
