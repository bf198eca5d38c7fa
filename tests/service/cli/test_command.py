import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

from peakline_engine import option_fields
from peakline_service.cli import app
from peakline_service.cli.cluster import STILL_WORKING
from tests.service.table_files import POINTS, lines, save

EXAMPLE = Path(__file__).parents[3] / "examples" / "data" / "shapes.csv"
CLUSTER = [sys.executable, "-m", "peakline_service", "cluster"]


def test_the_example_on_a_private_server(tmp_path, monkeypatch):
    monkeypatch.delenv("PEAKLINE_ADDRESS", raising=False)
    done = subprocess.run([*CLUSTER, EXAMPLE, "-o", tmp_path / "out.csv"], capture_output=True, text=True, check=False)
    assert done.returncode == 0 and done.stderr in ("", f"{STILL_WORKING}\n")
    shapes = pd.read_csv(tmp_path / "out.csv").query("shape != 'background'")
    assert adjusted_rand_score(shapes["shape"], shapes["label"]) > 0.95


def test_a_slow_private_server_says_that_it_may_be_compiling(monkeypatch):
    monkeypatch.setattr(sys.modules["peakline_service.cli.cluster"], "QUIET_SECONDS", 0)
    outcome = CliRunner().invoke(app, ["cluster", str(EXAMPLE)], env={"PEAKLINE_ADDRESS": None})
    assert (outcome.exit_code, outcome.stderr) == (0, f"{STILL_WORKING}\n")


def test_a_terminal_gets_a_progress_bar(server):
    screen, terminal = pty.openpty()
    arguments = [*CLUSTER, EXAMPLE, "--address", server.address]
    shown = b""
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        with suppress(OSError):  # how Linux reports the end of a terminal
            while piece := os.read(screen, 4096):
                shown += piece
    os.close(screen)
    assert re.search(rb"\d+%", shown)


def test_the_table_lists_the_clusters(command, client):
    said = command.says(save(lines()), "--n-clusters", "2", "--noise-sensitivity", "5")
    result = client.cluster(POINTS, n_clusters=2, noise_sensitivity=5)
    assert result.noise.any()
    table = [line.split() for line in said.splitlines() if re.match(r" +\d", line)]
    assert [int(row[1]) for row in table] == result.members.tolist()
    assert [int(row[1]) + int(row[2]) for row in table] == result.sizes.tolist()
    assert [[float(cell) for cell in row[-2:]] for row in table] == result.centres.tolist()
    assert [int(row[5].split("/")[0]) - 1 for row in table] == result.centre_rows.tolist()


def test_every_option_of_the_engine_is_offered(command):
    said = command.says("--help")
    assert all(f"--{name.replace('_', '-')} " in said for name in option_fields())


def test_options_are_checked_before_the_file_is_read(command):
    assert "n_clusters" in command.refuses("missing.csv", "--n-clusters", "0")
    assert "leave scale out" in command.refuses("missing.csv", "--metric", "cosine", "--scale", "standard")
    assert "'3-1'" in command.refuses("missing.csv", "--skip-lines", "3-1")
    assert "cannot read missing.csv: No such file" in command.refuses("missing.csv")


def test_a_servers_refusal_is_a_message(command):
    assert "latitude" in command.refuses(save(["lat,lon", "120.5,10", "20.5,11"]), "--metric", "haversine")


def test_heavy_libraries_wait_until_they_are_needed():
    code = "import sys, peakline_service.cli; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"duckdb", "matplotlib", "pandas"} & set(imported)


def test_weights_come_from_a_column(command, client):
    weights = np.arange(len(POINTS)) % 3 * 1.5
    pd.DataFrame({"visits": weights, "x": POINTS[:, 0], "y": POINTS[:, 1]}).to_csv("visits.csv", index=False)
    assert "visits (weights)" in command.says("visits.csv", "--weights", "visits", "-o", "out.csv")
    expected = client.cluster(POINTS, sample_weight=weights)
    np.testing.assert_array_equal(pd.read_csv("out.csv")["label"], expected.labels)
    np.testing.assert_allclose(pd.read_csv("out.csv")["confidence"], expected.confidence, atol=1e-6)


def test_its_own_output_clusters_as_the_input_did(command):
    command.says(save(lines()), "-o", "out.csv")
    np.testing.assert_array_equal(command.points("out.csv"), POINTS)


def test_decision_graph_and_linkage(command, client):
    command.says(save(lines()), "--n-clusters", "3", "--decision-graph", "graph.svg", "--linkage", "linkage.csv")
    assert "decision graph of 3 clusters" in Path("graph.svg").read_text()
    linkage = np.loadtxt("linkage.csv", delimiter=",")
    np.testing.assert_array_equal(linkage, client.cluster(POINTS, n_clusters=3).linkage)
