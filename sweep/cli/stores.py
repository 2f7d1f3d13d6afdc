"""Commands that look after a store: status, verify and failures."""

import json
import shlex
from dataclasses import asdict
from typing import Any

import click

from sweep.cli import options
from sweep.study import describe
from sweep.units import counted, size


@click.command()
@options.store
@options.as_json
def status(store: str, as_json: bool) -> None:
    """Show progress for each cell, whether a run is live, and the size on disk."""
    from sweep.store import files, status

    found = status.status(files.locate(store))
    if as_json:
        click.echo(json.dumps(vars(found)))
        return
    header = list(found.cells[0])
    rows = [header, *([repr(value).strip("'") for value in cell.values()] for cell in found.cells)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    click.echo("\n".join("  ".join(map(str.rjust, row, widths)) for row in rows))
    state = "complete" if found.complete else f"partial; finish it with: sweep resume {shlex.quote(store)}"
    click.echo(f"\nstudy       {found.study}, seed {found.seed}")
    click.echo(f"replicates  {found.done:,} of {found.total:,} done, {found.replicates:,} for each cell", nl=False)
    click.echo(f", {found.failed:,} failed" if found.failed else "")
    click.echo(f"state       {f'a run is live: {found.run}' if found.live else f'no run is live; {state}'}")
    click.echo(f"on disk     {size(found.bytes)} in {counted(found.files, 'file')}")
    if found.damaged:
        click.echo(
            f"damaged     {counted(len(found.damaged), 'file')}; run: sweep verify --repair {shlex.quote(store)}"
        )


@click.command()
@options.store
@click.option("--repair", is_flag=True, help="Compute again what is damaged, and nothing else.")
@options.study
@options.same_study
@options.cluster
def verify(store: str, repair: bool, study: str | None, same_study: bool, **where: Any) -> int:
    """Read every file of a store, and list those that are damaged."""
    from sweep import api

    damage = api.repair(store, study=study, same_study=same_study, **where) if repair else api.verify(store)
    for each in damage:
        click.echo(f"{each.key} {each.problem}")
    if not damage:
        click.echo("no damage found")
    elif repair:
        click.echo(f"{counted(len(damage), 'file')} repaired")
    else:
        click.echo(f"{counted(len(damage), 'file')} damaged; run: sweep verify --repair {shlex.quote(store)}")
    return int(bool(damage) and not repair)


@click.command()
@options.store
@options.as_json
def failures(store: str, as_json: bool) -> None:
    """List the replicates that raised, with their tracebacks."""
    from sweep import api

    found, seen = api.failures(store), set()
    if as_json:
        click.echo(json.dumps([asdict(failure) for failure in found]))
        return
    for failure in found:
        *stack, last = (failure.traceback or "no traceback was kept; sweep.replay raises it again").splitlines()
        click.echo(f"{describe(failure.cell)}, replicate {failure.replicate}: {last}")
        if stack and tuple(stack) not in seen:  # each place in the code once
            seen.add(tuple(stack))
            click.echo("\n".join(f"    {line}" for line in stack))
    click.echo(f"{counted(len(found), 'replicate')} failed")
