"""The `conclave` command. Handlers import what they need, so that `--help` stays quick."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from conclave import __version__
from conclave.cli import config, deliberation, first_run, keys, plugin, questions, review, runs
from conclave.model.errors import UserError, first_of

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
    """Ask several AI models at once, read-only, and see where they agree.

    Example: conclave review --base main
    """


app.command()(review.review)
app.command()(questions.consult)
app.command()(questions.ask)
app.command()(deliberation.council)
app.command()(deliberation.fuse)
app.command()(deliberation.decide)
app.command()(review.demo)
app.command()(review.merge)
app.command()(first_run.doctor)
app.command()(first_run.models)
app.command()(first_run.setup)
app.command()(plugin.register)
app.command()(plugin.unregister)
app.add_typer(runs.app)
app.add_typer(config.app)
app.add_typer(keys.app)


def main() -> None:
    # Start-up makes many objects and no garbage, and what is left at the end needs no collecting.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except* UserError as errors:
        from conclave.report.document import visible

        print(f"conclave: {visible(str(first_of(errors)))}", file=sys.stderr)
        raise SystemExit(2) from None
