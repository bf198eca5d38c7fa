"""Write a small store, and the results that it must keep giving, for tests/service/storage/test_old_stores.py.

Run `python -m scripts.make_fixture_store NAME` when the stored format or a model's arrays change. The fixture of a
released version is never written again: it stands for what users have.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np

from peakline_client import Client
from tests.servers import eventually, running_server
from tests.service.rows import blobs

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "service" / "storage" / "fixtures"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the version that writes it, such as 0.1")
    folder = FIXTURES / Path(parser.parse_args().name).name
    shutil.rmtree(folder, ignore_errors=True)
    rows, ids = blobs(240), [f"né {row}" for row in range(240)]

    with running_server(store=folder / "store") as server, Client(server.address) as client:
        client.delete_dataset(client.create_dataset("rows"))
        client.create_dataset("rows")
        client.append("rows", np.split(rows[:160], 2), producer="a", ids=ids[:160], column_names=["x", "y"])
        client.append("rows", rows[160:].astype("f4"), producer="b", ids=ids[160:], sample_weight=np.full(80, 2))
        client.result(client.start_job("rows", request_id="first"))
        client.append(client.create_dataset("more"), rows + np.array([20, 0]), ids=np.arange(240))
        client.result(client.start_job("more", request_id="second", previous="first", decision_graph=True))
        client.watch(client.start_job("more", request_id="failed", n_clusters=1000))
        expected = {
            f"{job}.{name}": values.astype(str) if values.dtype == object else values
            for job in ("first", "second")
            for name, values in vars(client.result(job)).items()
            if isinstance(values, np.ndarray)
        }
        eventually(lambda: not server.metric("peakline_stored_jobs_pending"))
    np.savez_compressed(folder / "expected.npz", rows=np.r_[rows[:160], rows[160:].astype("f4")], **expected)


if __name__ == "__main__":
    main()
