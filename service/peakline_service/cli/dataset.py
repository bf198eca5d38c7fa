"""`peakline dataset`: keep rows on a server."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
import typer

from peakline_client import Client, InvalidArgument
from peakline_client.dataset_calls import DEFAULT_PRODUCER
from peakline_service.cli.options import File, reading_options
from peakline_service.cli.points import as_points
from peakline_service.cli.show import counted, progress_bar, say, show_table
from peakline_service.cli.stored import TimeToLive, command_group, connected, moment, rows_like
from peakline_service.tables.columns import find_column
from peakline_service.tables.formats import FileError, ReadOptions
from peakline_service.tables.table import Table

app = command_group("Keep rows on a server, for stored jobs.")

Dataset = Annotated[str, typer.Argument(help="The dataset's id.")]
Producer = Annotated[str, typer.Option(help="Whose rows these are. Each producer's are counted from 0.")]


@app.command()
@connected
def create(
    dataset: Annotated[str | None, typer.Argument(help="Its id. By default one is made up.")] = None,
    *,
    ttl_seconds: TimeToLive = None,
    client: Client,
) -> None:
    """Make a dataset, unless it exists, and print its id."""
    say(client.create_dataset(dataset, ttl_seconds=ttl_seconds))


@app.command()
@reading_options
@connected
def append(
    dataset: Dataset,
    file: File,
    *,
    producer: Producer = DEFAULT_PRODUCER,
    offset: Annotated[
        int | None, typer.Option(min=0, help="The number of the first row, which makes a repeat harmless.")
    ] = None,
    ids: Annotated[str | None, typer.Option(metavar="NAME", help="The column of ids to return with labels.")] = None,
    text_ids: Annotated[
        bool, typer.Option("--text-ids", help="Store even whole-number ids as text, if later ones may be text.")
    ] = False,
    geographic: Annotated[
        bool, typer.Option("--geographic", help="Find latitude and longitude, for haversine.")
    ] = False,
    reading: ReadOptions,
    client: Client,
) -> None:
    """Add the rows of a file."""
    reading = replace(reading, ids=ids)
    known_names = client.describe_dataset(dataset).column_names
    with rows_like(known_names, file, reading, geographic=geographic) as (rows, names), progress_bar("appending"):
        send = partial(
            client.append,
            dataset,
            as_points(rows),
            producer=producer,
            offset=offset,
            sample_weight=rows.weights,
            column_names=names,
        )
        end = _send_with_ids(send, _read_ids(rows.table(), ids, as_text=text_ids)) if ids else send()
    say(f"Stored {counted(len(rows.points), 'row')}. The next offset of {producer!r} is {end}.")


@app.command()
@connected
def offset(dataset: Dataset, *, producer: Producer = DEFAULT_PRODUCER, client: Client) -> None:
    """Print where a producer stopped."""
    say(str(client.offset(dataset, producer)))


@app.command()
@connected
def describe(dataset: Dataset, *, client: Client) -> None:
    """Show a dataset's columns and each producer's rows."""
    found = client.describe_dataset(dataset)
    say(f"{found.id}: {counted(found.rows, 'row')} of {counted(found.columns, 'column')}.")
    say(f"Created {moment(found.created)}; expires {moment(found.expires)}.")
    if found.column_names:
        say(f"Columns: {', '.join(found.column_names)}")
    show_table(["Producer", "Rows"], [[name, f"{rows:,}"] for name, rows in found.producers.items()])


@app.command("list")
@connected
def list_all(*, client: Client) -> None:
    """List the datasets."""
    lines = [[found.id, moment(found.created), moment(found.expires)] for found in client.list_datasets()]
    show_table(["Dataset", "Created", "Expires"], lines)


@app.command()
@connected
def delete(
    dataset: Dataset,
    *,
    with_jobs: Annotated[bool, typer.Option("--with-jobs", help="Also delete every job that was given it.")] = False,
    client: Client,
) -> None:
    """Delete a dataset."""
    say(f"Deleted the dataset {dataset}." if client.delete_dataset(dataset) else f"There is no dataset {dataset}.")
    jobs = client.list_jobs(dataset=dataset)
    if with_jobs:
        for job in jobs:
            client.delete_job(job.id)
            say(f"Deleted the job {job.id}.")
    elif jobs:
        say(f"Its rows may remain in {counted(len(jobs), 'job')}: repeat this with --with-jobs to erase them.")


def _read_ids(table: Table, name: str, *, as_text: bool) -> np.ndarray:
    """Whole numbers if the file has them so, and else texts, so that 007 keeps its zeros."""
    column = find_column(name, table.columns)
    if blank := table.count(f"coalesce({column.text}, '') = ''"):
        raise FileError(f"the column {column.title!r} lacks an id in {counted(blank, 'row')}")
    texts = np.array([text for (text,) in table.fetch(f"SELECT {column.text} FROM cells")], object)
    is_text = as_text or (column.type == "VARCHAR" and not table.delimiter)  # CSV has no types to go by
    return texts if is_text or not table.is_written_as(column, "BIGINT") else texts.astype(np.int64)


def _send_with_ids(send: Callable[..., int], ids: np.ndarray) -> int:
    """A dataset keeps one kind of ids, and refuses the other before storing a row. Numbers can then go as texts."""
    try:
        return send(ids=ids)
    except InvalidArgument as error:
        if error.reason != "INVALID_IDS":
            raise
        if ids.dtype.kind == "i":
            return send(ids=ids.astype(str))
        if "numbers as ids" in error.message:
            error.message += " To mix texts with whole numbers, fill a new dataset with --text-ids."
        raise
