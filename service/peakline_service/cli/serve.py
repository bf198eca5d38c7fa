"""`peakline serve`, with an option for each setting."""

import asyncio
from typing import Any

import typer
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from peakline_service.cli.options import option, option_group
from peakline_service.ops.logs import start_logging
from peakline_service.server import StartupError, serve_until_signalled
from peakline_service.settings import Settings

_FILES_OF_SECRETS = ("tls_key", "tokens_file", "dask_key")
"""Their values are never quoted, since the secret itself may have been given in place of its path."""


def _variable(name: str) -> str:
    return f"{Settings.model_config['env_prefix']}{name.upper()}"


def _option(name: str, field: FieldInfo) -> Any:
    """An option that passes its text on, so that `Settings` alone parses values and supplies defaults."""
    default = "" if not field.default or field.default_factory else f"; default: {field.default}"
    description = f"{field.description} [{_variable(name)}{default}]"
    return option(bool, description) if field.annotation is bool else option(str, description, metavar="VALUE")


def _checked(**given: Any) -> Settings:
    try:
        return Settings(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:  # about several settings, which it names
            raise typer.BadParameter(str(problem["ctx"]["error"])) from None
        name = str(problem["loc"][0])
        hint = f"--{name.replace('_', '-')} or {_variable(name)}"
        got = "" if name in _FILES_OF_SECRETS else f", but got {problem['input']!r}"
        raise typer.BadParameter(f"{problem['msg']}{got}.", param_hint=hint) from None
    except OSError as error:
        raise typer.BadParameter(f"Cannot look up a file or folder that a setting names: {error.strerror}.") from None


@option_group("settings", {name: _option(name, field) for name, field in Settings.model_fields.items()}, _checked)
def serve(settings: Settings) -> None:
    """Run the clustering service until it is interrupted."""
    start_logging(settings.log_format)
    try:
        asyncio.run(serve_until_signalled(settings))
    except StartupError as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
