"""The command line: parse, call, print. Commands import what they need when they run, to start quickly."""

import gc
import os
import sys

import click

import sweep
from sweep.cli import graphs, running, stores, viewing
from sweep.errors import InputError, SweepError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(sweep.__version__, prog_name="degree-sweep")
def commands() -> None:
    """Fast, resumable Monte Carlo sweeps of random graphs, or of your own study.

    Start with `sweep paper`, or: sweep run a.zarr --n 10,500 --p 0.1,0.5 --replicates 1000
    """


for command in [
    *(running.paper, running.run, running.resume),
    *(stores.status, stores.verify, stores.failures),
    *(viewing.table, viewing.plot, viewing.report),
    *(graphs.exact, graphs.test),
]:
    commands.add_command(command)


def _fail(message: object, status: int) -> int:
    click.echo(f"error: {message}", err=True)
    return status


def invoke(arguments: list[str]) -> int:
    """The exit status: 2 for bad input, 130 for Ctrl-C, and 1 for anything else that went wrong."""
    try:
        return commands.main(arguments or ["--help"], "sweep", standalone_mode=False) or 0
    except click.ClickException as error:
        return _fail(" ".join(error.format_message().split()), 2)
    except click.Abort:
        return 130
    except SystemExit as exit:
        return int(exit.code or 0)
    except (SweepError, OSError) as error:
        return _fail(error, 2 if isinstance(error, InputError) else 1)


def main() -> None:
    # Collecting garbage while importing, and again on the way out, would take a third of a short run.
    gc.set_threshold(200_000)
    status = invoke(sys.argv[1:])
    gc.freeze()
    if status > 128:  # interrupted: an ordinary exit would wait for a task that is still running
        sys.stderr.flush()
        os._exit(status)
    sys.exit(status)
