"""What `helm test` runs: clusters three blobs through the Service. Arguments: address, folder of secrets, tls|plain."""

import sys
from pathlib import Path

import numpy as np

from peakline_client import Client

address, folder, transport = sys.argv[1:]
files = {path.name: str(path) for path in Path(folder).iterdir()}

token = None
if "tokens" in files:
    lines = (line.split() for line in Path(files["tokens"]).read_text().splitlines())
    token = next(words[1] for words in lines if words and not words[0].startswith("#"))
ca, cert, key = map(files.get, ("ca.crt", "tls.crt", "tls.key"))

points = np.repeat([[0, 0], [20, 0], [0, 20]], 300, axis=0) + np.random.default_rng(0).normal(size=(900, 2))
with Client(address, token=token, ca=ca, cert=cert, key=key, tls=transport == "tls") as client:
    sizes = client.cluster(points, timeout=60).sizes
print(f"{address} found {len(sizes)} clusters in 3 blobs.")
sys.exit(len(sizes) != 3)
