"""The image's entry point: runs its arguments as a command, with kernels that `--compile` made during the build.

numba reuses a kernel only on the very processor model that it was compiled for, and only from a writable folder.
So the image holds kernels for whole families of processors, and the best that fit are copied to the temporary folder.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import llvmlite.binding

KERNELS = Path("/opt/kernels")

_V3 = {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
_V4 = _V3 | {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"}
# LLVM's name for each family and the features that it takes, the fastest first.
FAMILIES: dict[str, dict[str, set[str]]] = {
    "x86_64": {"x86-64-v4": _V4, "x86-64-v3": _V3},
    "aarch64": {"generic": set()},
}


def families_of_this_processor() -> list[str]:
    features = {name for name, present in llvmlite.binding.get_host_cpu_features().items() if present}
    return [family for family, needed in FAMILIES.get(platform.machine(), {}).items() if needed <= features]


def numba_variables(family: str, cache: Path) -> dict[str, str]:
    return {"NUMBA_CPU_NAME": family, "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(cache)}


def compile_kernels() -> None:
    """Compiling runs the kernels, so it covers only the families that the building machine belongs to."""
    KERNELS.mkdir()
    command = [sys.executable, "-P", "-c", "import peakline_engine; peakline_engine.warm_up()"]
    compilers = [
        subprocess.Popen(command, env=os.environ | numba_variables(family, KERNELS / family))
        for family in families_of_this_processor()
    ]
    failures = [compiler for compiler in compilers if compiler.wait()]
    sys.exit(bool(failures))


def use_compiled_kernels() -> None:
    for family in families_of_this_processor():
        if (KERNELS / family).is_dir():
            cache = Path(tempfile.gettempdir(), f"peakline-kernels-{family}")
            shutil.copytree(KERNELS / family, cache, dirs_exist_ok=True)
            os.environ.update(numba_variables(family, cache))
            return
    print("The image has no kernels for this processor, so they are compiled now.", file=sys.stderr, flush=True)


def run(command: list[str]) -> None:
    if not command or not shutil.which(command[0]):
        sys.exit("Give a whole command, such as `peakline serve` or `dask worker ADDRESS`.")
    if "NUMBA_CACHE_DIR" not in os.environ:
        try:
            use_compiled_kernels()
        except OSError as error:
            sys.exit(f"Mount a writable volume at /tmp: {error}")
    os.execvp(command[0], command)


if __name__ == "__main__":
    if sys.argv[1:] == ["--compile"]:
        compile_kernels()
    else:
        run(sys.argv[1:])
