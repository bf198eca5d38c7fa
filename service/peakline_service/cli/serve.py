"""`peakline serve`, with an option for each setting."""

import asyncio
import inspect
import logging
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from peakline_service.settings import Settings


def serve(**options: str | None) -> None:
    """Run the clustering service until it is interrupted."""
    from peakline_service.server import StartupError, serve_until_signalled  # other commands skip this slow import

    try:
        given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
        settings = Settings(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:  # about several settings, which it names
            raise typer.BadParameter(str(problem["ctx"]["error"])) from None
        name = str(problem["loc"][0])
        hint = f"--{name.replace('_', '-')} or {_variable(name)}"
        raise typer.BadParameter(f"{problem['msg']}, but got {problem['input']!r}.", param_hint=hint) from None

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("peakline_service").setLevel(logging.INFO)
    try:
        asyncio.run(serve_until_signalled(settings))
    except StartupError as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


def _variable(name: str) -> str:
    return f"{Settings.model_config['env_prefix']}{name.upper()}"


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    """An option that passes its text on, so that `Settings` alone parses values and supplies defaults."""
    default = "" if field.default is None or field.default_factory else f"; default: {field.default}"
    option = typer.Option(help=f"{field.description} [{_variable(name)}{default}]", metavar="VALUE", show_default=False)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, option]
    )


_OPTIONS = [_option(name, field) for name, field in Settings.model_fields.items()]
serve.__signature__ = inspect.Signature(_OPTIONS)  # type: ignore[attr-defined]
