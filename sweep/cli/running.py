"""Commands that compute: run, resume and paper."""

import textwrap
from pathlib import Path
from typing import Any

import click

from sweep.cli import options
from sweep.cli.config import read_config
from sweep.cli.values import assignments, parse_values
from sweep.errors import InputError

_WHAT = ("store", "study", "grid", "replicates", "seed")  # the other settings say where to run

_continuing = options.together(
    options.study,
    options.same_study,
    click.option("--retry-failed", is_flag=True, help="Run again the replicates that raised."),
    click.option("--quiet", is_flag=True, help="Show no progress."),
    options.cluster,
)


def _settings(config: Path | None, given: dict[str, Any]) -> dict[str, Any]:
    """The command line over the file. Naming another place to run sets aside all of the file's."""
    settings = read_config(config) if config else {"grid": {}}
    given = {name: value for name, value in given.items() if value is not None}
    if given.keys() & {"workers", "scheduler"} or given.get("cluster") not in (None, settings.get("cluster")):
        settings = {name: value for name, value in settings.items() if name in _WHAT}
    return settings | given


@click.command()
@click.argument("store", required=False)
@click.option("--n", multiple=True, metavar="VALUES", help="Numbers of nodes.")
@click.option("--p", multiple=True, metavar="VALUES", help="Edge probabilities.")
@click.option("--m", multiple=True, metavar="VALUES", help="Numbers of edges, for G(n, m).")
@click.option("--grid", multiple=True, metavar="NAME=VALUES", help="A parameter of your own study. Repeat for each.")
@click.option("--replicates", type=options.count, metavar="COUNT", help="Replicates for each cell.")
@click.option("--seed", type=int, help="[default: the store's, or 0]")
@click.option("--config", type=Path, metavar="FILE", help="Take settings from a TOML file.")
@click.option("--dry-run", is_flag=True, help="Show what it would take, and the job script. Write nothing.")
@_continuing
def run(
    grid: tuple[str, ...], config: Path | None, dry_run: bool, same_study: bool, retry_failed: bool, quiet: bool,
    **given: Any,
) -> int:  # fmt: skip
    """Run a sweep, or grow one. Only what STORE lacks is computed.

    VALUES is a list such as 10,20,50, and may hold ranges: START:STOP:STEP, lin:START:STOP:COUNT or
    log:START:STOP:COUNT. Both ends are included. When growing, what you leave out stays as it is.
    """
    texts = assignments(grid, **{name: ",".join(given.pop(name)) or None for name in "npm"})
    where: Any = _settings(config, given)
    store, study, values, replicates, seed = (where.pop(name, None) for name in _WHAT)
    values |= {name: parse_values(name, text) for name, text in texts.items()}
    if store is None:
        raise InputError("say where to keep the results: sweep run STORE …")
    if store.lower().endswith(".toml"):
        raise InputError(f"to take the settings from {store}, write: sweep run --config {store}")
    from sweep import api, orders
    from sweep.store import files, manifest

    stored = manifest.find(place := files.locate(store))
    if not (values or stored):
        raise InputError("give a grid: --n and --p, or --grid NAME=VALUES for your own study")
    if replicates is None:
        if stored is None:
            raise InputError("give the number of replicates for each cell with --replicates")
        replicates = stored.replicates
    if dry_run:
        click.echo(api.dry_run(store, values, replicates, seed=seed, study=study, same_study=same_study, **where))
        return 0
    request = orders.new_request(
        stored, values, replicates, seed, study, same_study=same_study, retry_failed=retry_failed
    )
    return int(orders.carry_out(place, stored, request, where, progress=not quiet) > 0)


@click.command()
@options.store
@_continuing
def resume(store: str, study: str | None, same_study: bool, retry_failed: bool, quiet: bool, **where: Any) -> int:
    """Finish an interrupted sweep."""
    from sweep.orders import finish
    from sweep.store.files import locate

    failed = finish(locate(store), study, where, same_study=same_study, retry_failed=retry_failed, progress=not quiet)  # type: ignore[arg-type]
    return int(failed > 0)


@click.command()
@click.option("--out", type=Path, default="outputs/paper", show_default=True, metavar="DIR", help="Where to write.")
@click.option(
    "--replicates", type=options.count, default="20000", metavar="COUNT", help="For each cell. [default: 20000]"
)
@options.cluster
def paper(out: Path, replicates: int, **where: Any) -> None:
    """Reproduce the paper, and check each of its claims."""
    from sweep.paper.experiments import reproduce

    for claim in reproduce(out, replicates, **where):
        click.echo(f"\n{claim.verdict:<11}{claim.paper}")
        click.echo(
            textwrap.fill(f"measured: {claim.measured}", 100, initial_indent=" " * 11, subsequent_indent=" " * 11)
        )
    click.echo(f"\nStandard errors are in brackets. Tables and figures are in {out}; start with {out / 'report.html'}")
