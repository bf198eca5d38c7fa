"""`peakline job`: cluster stored datasets, and use the results."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
import typer

from peakline_client import Client, Job, Result
from peakline_service.cli.options import File, clustering_options, reading_options, recut_options
from peakline_service.cli.output import check_holds, result_columns, write_output
from peakline_service.cli.points import as_points
from peakline_service.cli.show import counted, progress_bar, say, show_changes, show_clusters, show_table
from peakline_service.cli.stored import TimeToLive, command_group, connected, moment, rows_like
from peakline_service.tables.destination import check_destinations
from peakline_service.tables.formats import FileError, ReadOptions, output_format
from peakline_service.tables.reading import Rows

app = command_group("Cluster stored datasets, and use the results.")

JobId = Annotated[str, typer.Argument(help="The job's id.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write each row's results to this file.")]


@app.command()
@clustering_options
@connected
def start(
    datasets: Annotated[list[str], typer.Argument(help="The datasets' ids.")],
    *,
    request_id: Annotated[str | None, typer.Option(help="The job's id, which makes a repeat harmless.")] = None,
    previous: Annotated[
        str | None, typer.Option(metavar="JOB", help="Follow this job where in doubt, and carry on its cluster ids.")
    ] = None,
    ttl_seconds: TimeToLive = None,
    clustering: dict[str, Any],
    client: Client,
) -> None:
    """Start a job on the rows that the datasets hold now, and print its id."""
    say(client.start_job(datasets, request_id=request_id, previous=previous, ttl_seconds=ttl_seconds, **clustering))


@app.command()
@connected
def describe(job: JobId, *, client: Client) -> None:
    """Show a job's state and inputs."""
    found = client.describe_job(job)
    _show_state(found)
    say(f"Created {moment(found.created)}; expires {moment(found.expires)}; {counted(found.attempts, 'attempt')}.")
    say(f"Options: {', '.join(f'{name} {value}' for name, value in found.options.items()) or 'the defaults'}.")
    show_table(["Dataset", "Producer", "Rows"], [[*span[:2], f"{span.rows:,}"] for span in found.inputs])


@app.command()
@connected
def watch(job: JobId, *, client: Client) -> None:
    """Wait until a job has ended. The exit status is 0 if it succeeded."""
    with progress_bar("connecting") as on_progress:
        ended = client.watch(job, on_progress=on_progress)
    _show_state(ended)
    raise typer.Exit(ended.state != "succeeded")


@app.command()
@connected
def result(job: JobId, *, output: Output = None, client: Client) -> None:
    """Wait for a job, and show its clusters and any changes since the previous job."""
    _check_output(output)
    with progress_bar("connecting") as on_progress:
        found = client.result(job, on_progress=on_progress)
    _present(found, client.describe_job(job), output)


@app.command()
@recut_options
@connected
def recut(job: JobId, *, output: Output = None, changes: dict[str, Any], client: Client) -> None:
    """Show an auto job's clusters at another level, count or resolution."""
    _check_output(output)
    _present(client.recut(job, **changes), client.describe_job(job), output)


@app.command()
@reading_options
@connected
def assign(
    job: JobId,
    file: File,
    *,
    level: Annotated[
        int | None, typer.Option(help="Use this level's clusters: 0 is the coarsest, and -1 the finest.")
    ] = None,
    output: Output = None,
    reading: ReadOptions,
    client: Client,
) -> None:
    """Label the rows of a file with a job's clusters."""
    _check_output(output, file)
    fitted = client.describe_job(job)
    geographic = fitted.options.get("metric") == "haversine"
    reading = replace(reading, refuse_gaps=fitted.options.get("missing") == "refuse")
    with rows_like(fitted.column_names, file, reading, geographic=geographic) as (rows, names):
        check_holds(output, rows)
        found = client.assign(job, as_points(rows), level=level, column_names=names)
        labels, firsts, groups = np.unique(found.labels, return_index=True, return_inverse=True)
        table = {"Label": labels}
        columns = {"label": found.labels, "noise": found.noise, "confidence": found.confidence}
        if found.cluster_ids is not None:
            table["Cluster id"], columns["cluster_id"] = found.cluster_ids[firsts], found.cluster_ids
        table |= {"Rows": np.bincount(groups), "Noise": np.bincount(groups, found.noise)}
        show_table(list(table), [[f"{cell:.0f}" for cell in line] for line in zip(*table.values(), strict=True)])
        if incomplete := np.isnan(rows.points).any(axis=1).sum():
            say(f"{counted(incomplete, 'row')} had gaps.")
        if output:
            write_output(output, rows, columns)


@app.command()
@connected
def cancel(job: JobId, *, client: Client) -> None:
    """End a job unless it has ended."""
    _show_state(client.cancel_job(job))


@app.command("list")
@connected
def list_all(
    *, dataset: Annotated[str | None, typer.Option(help="Only jobs that were given it.")] = None, client: Client
) -> None:
    """List the jobs."""
    lines = [[job.id, job.state, f"{job.rows:,}", moment(job.created)] for job in client.list_jobs(dataset=dataset)]
    show_table(["Job", "State", "Rows", "Created"], lines)


@app.command()
@connected
def delete(job: JobId, *, client: Client) -> None:
    """Stop and delete a job, with its result and every row that it kept."""
    say(f"Deleted the job {job}." if client.delete_job(job) else f"There is no job {job}.")


def _show_state(job: Job) -> None:
    detail = f" ({job.stage}, {job.share:.0%})" if job.stage else f": {job.failure}" if job.failure else ""
    say(f"{job.id}: {job.state}{detail}")


def _check_output(output: Path | None, source: Path | None = None) -> None:
    if output:
        if output_format(output) == "npy" and not source:
            raise FileError(f"cannot write {output}: .npy cannot hold producers' names. Choose another format")
        check_destinations(source, [output])


def _present(found: Result, job: Job, output: Path | None) -> None:
    """The rows themselves stay on the server, so each is written as its place in its dataset, and its id."""
    axes = job.column_names or [f"column{number + 1}" for number in range(found.centres.shape[1])]
    show_clusters(found, axes, geographic=job.options.get("metric") == "haversine")
    if found.changes is not None:
        show_changes(found.changes, job.previous or "")
    if not output:
        return
    from peakline_service.tables.loading import load_columns  # imports DuckDB

    datasets, producers, counts = zip(*job.inputs, strict=True)
    places = {
        "dataset": np.repeat(np.array(datasets, object), counts),
        "producer": np.repeat(np.array(producers, object), counts),
        "offset": np.concatenate([np.arange(count) for count in counts]),
    } | ({} if found.ids is None else {"id": found.ids})
    columns = result_columns(found)
    if found.cluster_ids is not None:
        columns["cluster_id"] = np.append(found.cluster_ids, -1)[found.labels]  # the label -1 has the id -1
    with TemporaryDirectory(prefix="peakline-") as scratch:
        write_output(
            output, Rows(np.empty((job.rows, 0)), [], [], lambda: load_columns(places, Path(scratch))), columns
        )
