import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_moons

from peakline_engine import Runner
from peakline_engine.methods.shared.rule import fitted_rows, rule_from
from training import sets
from training.examples import surveyed


def test_a_tiny_run_makes_constants_that_the_engine_can_use(tmp_path):
    command = [sys.executable, "-m", "training", tmp_path, "--effort", "tiny"]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
    made = {}
    for name in ("order", "evidence", "noise"):
        lines = json.loads((tmp_path / f"{name}.json").read_text())
        assert list(lines) == list(fitted_rows(name))
        made[name] = {key: np.array(line, np.float32) for key, line in lines.items()}

    points, labels = make_moons(1500, noise=0.08, random_state=0)
    moons = surveyed(sets.Labelled("generated", "moons", points, labels[None]), made["order"], Runner())
    assert moons.score(rule_from(made["evidence"]), rule_from(made["noise"]), Runner()) > 0.9


def test_a_public_set_with_other_contents_is_refused(tmp_path):
    (tmp_path / "shapes").mkdir()
    np.savez(tmp_path / "shapes/fcps_atom.npz", points=np.zeros((2, 3)), labels=np.zeros((1, 2)))
    with pytest.raises(ValueError, match=r"fcps_atom\.npz does not have the checksum"):
        next(sets.public(tmp_path))
