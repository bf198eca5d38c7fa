"""The Node.js example, which knows the protos and nothing else of Peakline."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.service.guards import TOKENS
from tests.service.rows import blobs

pytestmark = pytest.mark.node

EXAMPLE = Path(__file__).parents[3] / "examples/node/cluster.js"


@pytest.fixture
def node(tmp_path):
    def run(server, points, columns="x,y", **variables):
        np.savetxt(file := tmp_path / "rows.csv", points, "%.17g", ",", header="x,y", comments="")
        command = ["node", EXAMPLE, file, columns, server.address]
        environment = {"PATH": os.environ["PATH"], **variables}
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)

    return run


def test_it_streams_over_tls_and_reads_the_result_that_python_gets(node, guards, guarded, shop):
    points = blobs(150_000)  # three chunks up, and three parts down
    ended = node(guarded, points, PEAKLINE_CA=guards.ca, PEAKLINE_TOKEN=TOKENS["shop"])
    assert ended.returncode == 0, ended.stderr
    result, expected = json.loads(ended.stdout), shop.cluster(points)
    assert result["clusterCount"] == 3
    for name in ("labels", "noise", "sizes", "centres"):
        assert result[name] == getattr(expected, name).ravel().tolist(), name


def test_it_reports_why_it_failed(node, guards, guarded, server):
    spoiled = blobs(150_000)
    spoiled[7, 1] = np.inf
    endings = {
        "NO_TOKEN": node(guarded, blobs(), PEAKLINE_CA=guards.ca),
        "NOT_FINITE: row 7, column 1": node(server, spoiled),
        "no column z": node(server, blobs(), "x,z"),
    }
    for words, ended in endings.items():
        assert (ended.returncode, ended.stdout) == (1, "")
        assert words in ended.stderr
