import shutil
import subprocess
import sys
from pathlib import Path

import peakline_engine


def test_a_cached_kernel_goes_stale_with_any_module_that_it_draws_on(tmp_path):
    """numba keeps a kernel under its qualified name."""
    ignored = shutil.ignore_patterns("__pycache__")
    engine = shutil.copytree(Path(peakline_engine.__file__).parent, tmp_path / "peakline_engine", ignore=ignored)

    def name_after_editing(module):
        with (engine / module).open("a") as file:
            file.write("# edited\n")
        code = "from peakline_engine.methods.auto.density.sides import sum_merges as f; print(f.py_func.__qualname__)"
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)

    before = name_after_editing("estimator.py")
    assert name_after_editing("pipeline.py") == before
    assert name_after_editing("kernels/simd.py") != before
