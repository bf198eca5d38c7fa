"""Write a small store, and the results that it must keep giving, for tests/service/storage/test_old_stores.py.

Run `python -m scripts.make_fixture_store` when the stored format or a model's arrays change. It replaces the fixture of
today's format. That of a released format stands for what users have, so after a release raise `FORMAT_VERSION` first.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from peakline_client import Client
from peakline_service.storage.records import FORMAT_VERSION
from tests.servers import eventually, running_server
from tests.service.rows import blobs, photos

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "service" / "storage" / "fixtures"


def main() -> None:
    folder = FIXTURES / f"format-{FORMAT_VERSION}"
    shutil.rmtree(folder, ignore_errors=True)
    rows, ids = blobs(240), [f"né {row}" for row in range(240)]
    # Jobs that outlive their datasets: each one's rows, their columns' names and its options.
    others: dict[str, tuple[np.ndarray, list[str] | None, dict[str, Any]]] = {
        "fine": (photos()[0][::2].astype("f4"), None, {"level": -1}),
        "noise": (rows[::4], None, {"max_link_distance": 1e-6, "min_cluster_size": 5}),
        "places": (rows[::4] / 100 + [120, 60], ["lon", "lat"], {"metric": "haversine"}),
    }

    with running_server(store=folder / "store") as server, Client(server.address) as client:
        client.delete_dataset(client.create_dataset("rows"))
        client.create_dataset("rows")
        client.append("rows", np.split(rows[:160], 2), producer="a", ids=ids[:160], column_names=["x", "y"])
        client.append("rows", rows[160:].astype("f4"), producer="b", ids=ids[160:], sample_weight=np.full(80, 2))
        client.result(client.start_job("rows", request_id="first"))
        client.append(client.create_dataset("more"), rows + np.array([20, 0]), ids=np.arange(240))
        client.result(client.start_job("more", request_id="second", previous="first", decision_graph=True))
        client.watch(client.start_job("more", request_id="failed", n_clusters=1000))
        for job, (points, names, options) in others.items():
            client.append(client.create_dataset(job), points, column_names=names)
            client.result(client.start_job(job, request_id=job, **options))
            client.delete_dataset(job)
        expected = {
            f"{job}.{name}": values.astype(str) if values.dtype == object else values
            for job in ("first", "second", *others)
            for name, values in vars(client.result(job)).items()
            if isinstance(values, np.ndarray)
        }
        expected |= {f"fine.{name}": np.array(getattr(client.result("fine"), name)) for name in ("levels", "level")}
        changes = client.result("second").changes
        assert changes, "the fixture must hold some"
        eventually(lambda: not server.metric("peakline_stored_jobs_pending"))
    (folder / "changes.json").write_text(json.dumps(changes) + "\n")
    np.savez_compressed(folder / "expected.npz", rows=np.r_[rows[:160], rows[160:].astype("f4")], **expected)
    np.savez_compressed(folder / "inputs.npz", **{job: points for job, (points, _, _) in others.items()})


if __name__ == "__main__":
    main()
