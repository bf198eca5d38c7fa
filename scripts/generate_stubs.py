"""Generate the client's stubs from protos/, or with --check fail if the committed ones are stale."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STUBS = ROOT / "client" / "peakline_client" / "v1"

# protoc names Python modules after the protos' folders. Only those names move to the client's package: the
# descriptors keep the real file names, which reflection serves.
MODULE_NAME = re.compile(r"(?<=^from )peakline\.v1(?= import)|(?<=')peakline\.v1(?=\.\w+_pb2')", re.MULTILINE)


def generate() -> dict[str, str]:
    """The text of each stub, by file name."""
    protos = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("protos/peakline/v1/*.proto"))
    with tempfile.TemporaryDirectory() as folder:
        outputs = [f"--{kind}_out={folder}" for kind in ("python", "pyi", "grpc_python")]
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-Iprotos", *outputs, *protos], cwd=ROOT, check=True)
        return {
            path.name: MODULE_NAME.sub("peakline_client.v1", path.read_text())
            for path in Path(folder).glob("peakline/v1/*")
            if not path.name.endswith("_grpc.py") or "Stub" in path.read_text()  # protos with no service need none
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing")
    check = parser.parse_args().check

    fresh = generate()
    committed = {path.name: path.read_text() for path in STUBS.glob("*_pb2*")}
    stale = sorted(name for name in fresh | committed if fresh.get(name) != committed.get(name))
    if check and stale:
        sys.exit(f"Stale stubs: {', '.join(stale)}. Run python scripts/generate_stubs.py")
    for name in stale:
        if name in fresh:
            (STUBS / name).write_text(fresh[name])
        else:
            (STUBS / name).unlink()


if __name__ == "__main__":
    main()
