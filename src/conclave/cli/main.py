"""The `conclave` command. Handlers import what they need, so that `--help` stays quick."""

import sys
from typing import Annotated

import typer

from conclave import __version__
from conclave.cli import config, plugin
from conclave.model.errors import UserError

app = typer.Typer(
    name="conclave",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def show_version(wanted: bool) -> None:
    if wanted:
        print(f"conclave {__version__}")
        raise typer.Exit


@app.callback()
def conclave(
    version: Annotated[
        bool, typer.Option("--version", callback=show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Ask several AI models at once, read-only, and see where they agree."""


app.add_typer(config.app)
app.command()(plugin.register)
app.command()(plugin.unregister)


def main() -> None:
    try:
        app()
    except UserError as error:
        print(f"conclave: {error}", file=sys.stderr)
        sys.exit(2)
