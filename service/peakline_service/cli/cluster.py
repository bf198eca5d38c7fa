"""`peakline cluster`: read a file, cluster its rows through the client, and show and write the result."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Timer
from typing import Annotated, Any

import numpy as np
import typer

from peakline_client import Client
from peakline_service.cli.connection import Connection, connection_options
from peakline_service.cli.options import File, clustering_options, reading_options
from peakline_service.cli.output import check_holds, result_columns, write_output
from peakline_service.cli.plot import check_picture_name, plot_clusters, plot_decision_graph
from peakline_service.cli.points import as_points
from peakline_service.cli.show import progress_bar, reported_errors, say, show_clusters, show_rows
from peakline_service.cli.signals import unwinding_on_signals
from peakline_service.server import private_server
from peakline_service.tables.destination import check_destinations, replacing
from peakline_service.tables.formats import ReadOptions, output_format
from peakline_service.tables.reading import read_rows

QUIET_SECONDS = 5.0
"""A private server that takes longer is either compiling or has a large job."""

STILL_WORKING = "Still working. The first run also compiles, for about a minute; later runs reuse that."


@reading_options
@clustering_options
@connection_options("a private one")
def cluster(
    file: File,
    *,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Write the rows with their results: CSV, TSV, Parquet, JSON Lines or .npy."
        ),
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the clusters in a PNG, SVG, PDF or JPEG file.")] = None,
    decision_graph: Annotated[
        Path | None, typer.Option(help="Draw each row's density against its separation, with the centres marked.")
    ] = None,
    linkage: Annotated[
        Path | None, typer.Option(help="Write how the clusters would merge: SciPy's linkage matrix, as CSV.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="Give up if the server takes longer.")
    ] = None,
    clustering: dict[str, Any],
    reading: ReadOptions,
    connection: Connection,
) -> None:
    """Cluster the rows of a file."""
    geographic = clustering["metric"] == "haversine" if "metric" in clustering else None
    reading = replace(reading, geographic=geographic, refuse_gaps=clustering.get("missing") == "refuse")
    with reported_errors(), unwinding_on_signals(), ExitStack() as stack:
        if output:
            output_format(output)
        for picture in filter(None, (plot, decision_graph)):
            check_picture_name(picture)
        check_destinations(file, list(filter(None, (output, plot, decision_graph, linkage))))
        clustering |= {"decision_graph": True} if decision_graph else {}

        with progress_bar("reading"):
            rows = stack.enter_context(read_rows(file, reading))
        check_holds(output, rows)
        show_rows(rows, geographic=rows.geographic)
        clustering |= {"metric": "haversine"} if rows.geographic else {}

        with (
            progress_bar("connecting" if connection.address else "starting a server") as on_progress,
            connection.client() if connection.address else _private_client() as client,
        ):
            result = client.cluster(
                as_points(rows), sample_weight=rows.weights, timeout=timeout, on_progress=on_progress, **clustering
            )
        show_clusters(result, rows.axes, geographic=rows.geographic)

        if output:
            write_output(output, rows, result_columns(result))
        if plot:
            plot_clusters(plot, rows, result, title=file.name, metric=clustering.get("metric", "euclidean"))
            say(f"Drew {plot}.")
        if decision_graph:
            plot_decision_graph(decision_graph, result, title=file.name)
            say(f"Drew {decision_graph}.")
        if linkage:
            with replacing(linkage) as draft:
                np.savetxt(draft, result.linkage, "%.17g", ",")
            say(f"Wrote {linkage}.")


@contextmanager
def _private_client() -> Iterator[Client]:
    # Not `say`, which would write over the progress bar.
    timer = Timer(QUIET_SECONDS, lambda: print(STILL_WORKING, file=sys.stderr))
    with private_server() as address, Client(address) as client:
        timer.start()
        try:
            yield client
        finally:
            timer.cancel()
