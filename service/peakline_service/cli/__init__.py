"""The `peakline` command."""

import typer

from peakline_service.cli import dataset, job
from peakline_service.cli.cluster import cluster
from peakline_service.cli.serve import serve

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def peakline() -> None:
    """Find clusters with no cluster count or radius to guess."""


app.command()(cluster)
app.command()(serve)
app.add_typer(dataset.app, name="dataset")
app.add_typer(job.app, name="job")
