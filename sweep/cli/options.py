"""Options that several commands share."""

import re
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., Any]


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def count(text: str) -> int | float:
    """1000, 1_000, 1,000 or 1e3."""
    text = text.replace(",", "") if re.fullmatch(r"[1-9]\d{0,2}(,000)+", text) else text
    try:
        return int(text)
    except ValueError:
        return float(text)


store = click.argument("store")
study = click.option("--study", metavar="NAME", help="gnp, gnm, or your own as FILE.py:FUNCTION.")
same_study = click.option("--same-study", is_flag=True, help="Vouch that an edit to your study changed no result.")
alpha = click.option("--alpha", type=float, default=0.05, show_default=True, help="The significance level.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
force = click.option("--force", is_flag=True, help="Replace the output file if it exists.")
scheduler = click.option(
    "--scheduler", "--scheduler-file", metavar="ADDRESS|FILE", help="Use a Dask cluster that is running."
)

layout = together(
    click.option(
        "--format", "form", type=click.Choice(["text", "csv", "json", "markdown", "latex"]), default="text",
        help="CSV and JSON keep full precision.",
    ),
    click.option("--pivot", is_flag=True, help="One measure, with the first parameter down and the second across."),
    click.option("--measure", metavar="NAME", help="The measure to pivot, if not the first. Implies --pivot."),
)  # fmt: skip

cluster = together(
    click.option("--workers", type=int, help="Cores to use on this machine. [default: all]"),
    click.option(
        "--cluster", metavar="KIND", help="slurm, pbs, sge, lsf, htcondor; or allocation, inside a Slurm job."
    ),
    click.option("--jobs", type=int, help="Jobs to keep in the queue. [default: 1]"),
    click.option("--cores", type=int, help="Cores for each job."),
    click.option("--memory", metavar="SIZE", help="Memory for each job, such as 8GB."),
    click.option("--walltime", metavar="TIME", help="Wall time for each job, such as 02:00:00 or 2h."),
    click.option("--queue", metavar="NAME", help="The queue or partition."),
    click.option("--account", metavar="NAME", help="The account or project to charge."),
    click.option("--interface", metavar="NAME", help="The network interface, such as ib0."),
    scheduler,
)
