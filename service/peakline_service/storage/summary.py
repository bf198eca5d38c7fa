"""A result's counts, choices and times: the record that is stored with its arrays, and sent ahead of them."""

import numpy as np

from peakline_client.v1.result_pb2 import Choices, StageTime, Summary
from peakline_client.wire.fields import to_message
from peakline_engine import Clustering


def summary(clustering: Clustering) -> Summary:
    return Summary(
        row_count=len(clustering.labels),
        column_count=clustering.centres.shape[1],
        cluster_count=len(clustering.centres),
        noise_count=int(np.count_nonzero(clustering.noise)),
        has_structure=clustering.has_structure,
        incomplete_count=clustering.incomplete_rows,
        unplaced_count=clustering.unplaced_rows,
        chosen=to_message(Choices, clustering.chosen),
        stages=[StageTime(stage=stage, seconds=seconds) for stage, seconds in clustering.seconds.items()],
    )
