"""Commands that need no store: exact and test."""

import json
from pathlib import Path

import click

from sweep.cli import options, saving
from sweep.cli.values import parse_values
from sweep.errors import unknown
from sweep.observed.hints import FORMATS

_EXACT = {"fit": ["rejection_rate", "undefined_rate"], "mle": ["bias", "variance", "mse", "efficiency"]}


@click.command()
@click.argument("name", type=click.Choice(list(_EXACT)), required=False)
@click.option("--n", required=True, metavar="VALUES", help="Numbers of nodes, up to 15.")
@click.option("--p", required=True, metavar="VALUES", help="Edge probabilities.")
@options.alpha
@options.layout
def exact(name: str | None, n: str, p: str, alpha: float, form: str, pivot: bool, measure: str | None) -> None:
    """Print exact results for small graphs, with no Monte Carlo error. By default, both tables."""
    from sweep.analysis import formats, tables
    from sweep.analysis.exact import exact_summary

    summary = exact_summary(parse_values("n", n), parse_values("p", p), alpha)
    chosen = [names for key, names in _EXACT.items() if name in (None, key) and measure in (None, *names)]
    if not chosen:
        raise unknown("measure", str(measure), _EXACT[name] if name else map(str, summary.data_vars))
    found = [formats.tabulate(summary[names], form, pivot=pivot or bool(measure), measure=measure) for names in chosen]
    found = [tables.stacked(found)] if form in formats.FULL_PRECISION else found
    click.echo("\n".join(map(formats.WRITERS[form], found)), nl=False)


@click.command()
@click.argument("file", type=Path, required=False, metavar="FILE")
@click.option("--nodes", type=int, help="The true number of nodes, counting those that an edge list cannot show.")
@click.option("--format", "form", type=click.Choice(FORMATS), help="What the file holds, if its content is unclear.")
@click.option("--header/--no-header", default=None, help="Whether the first row is a header, if unclear.")
@click.option(
    "--columns", metavar="A,B", help="The two columns of nodes, or one of degrees: names, or positions from 1."
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="For the simulated graphs.")
@click.option("--plot", is_flag=False, flag_value="", metavar="[IMAGE]", help="Draw observed against expected degrees.")
@options.force
@options.as_json
def test(
    file: Path | None, nodes: int | None, form: str | None, header: bool | None, columns: str | None, seed: int,
    plot: str | None, force: bool, as_json: bool,
) -> None:  # fmt: skip
    """Test whether a graph's degrees are those of an Erdős–Rényi graph.

    FILE is an edge list, an adjacency matrix, a list of degrees, or a Matrix Market, GraphML, GML or Pajek
    file. It may be gzipped.
    """
    if file is None:
        # In `sweep test --plot FILE`, click takes the graph for the image.
        if not plot or Path(plot).suffix.lower() in (".png", ".svg", ".pdf"):
            raise click.UsageError("Missing argument 'FILE'.")
        file, plot = Path(plot), ""
    out = None if plot is None else saving.figure_path(Path(plot or f"{file.stem}-degrees.png"), force)
    from sweep.observed.verdict import test_graph

    result = test_graph(file, nodes=nodes, seed=seed, format=form, header=header, columns=columns)
    click.echo(json.dumps(result.as_dict()) if as_json else result)
    if out:
        from sweep.analysis import plots

        saving.save_figure(out, plots.degrees(result))
        click.echo(out, err=True)
