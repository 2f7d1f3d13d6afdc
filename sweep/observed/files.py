"""Reading a graph file. Its first lines say what it is, whatever its name; libraries do the parsing."""

import csv
import gzip
import io
import re
import tempfile
import warnings
import zlib
from pathlib import Path

from sweep.errors import InputError
from sweep.observed import simple
from sweep.observed.hints import Hints
from sweep.observed.objects import from_igraph
from sweep.observed.simple import Observed

_SIGNATURES = {
    "mtx": r"\A\s*%+MatrixMarket",
    "graphml": r"<graphml[\s>]",
    "pajek": r"^\s*\*vertices\s",
    "gml": r'^[ \t]*(\w+ +("[^"\n]*"|[\d.]+) +)*graph\s*\[',
}
_UNREAD = {
    "graph6 or sparse6": r"\A(>>\w+6<<|[:&]?[?-~]+\s*\Z)",
    "XML that is not GraphML": r"\A\s*<",
    "JSON or a nested list": r"\A\s*(\{|\[\s*[\[({]|\[\s*\")",
    "Graphviz DOT": r"^\s*(strict +)?(di)?graph\b[^{\n]*\{\s*$",
    "LGL": r"\A(# \S+\n)+(([^#\s]\S*( \S+)?\n)+(# \S+\n)+){2}|\A(# \S+\n)+([^#\s]+\n)+# \S+\n",
}


def _recognise(text: str, signatures: dict[str, str]) -> str | None:
    start = text[:20_000]
    return next((name for name, sign in signatures.items() if re.search(f"(?im){sign}", start)), None)


def _with_scipy(text: str) -> Observed:
    from scipy.io import mmread

    body = re.sub(r"(?i)\A\s*%+MatrixMarket", "%%MatrixMarket", text).rstrip() + "\n"
    return simple.from_matrix(mmread(io.BytesIO(body.encode()), spmatrix=False))


def _with_igraph(content: bytes, form: str) -> Observed:
    import igraph

    read = {
        "graphml": igraph.Graph.Read_GraphML,
        "gml": igraph.Graph.Read_GML,
        "pajek": igraph.Graph.Read_Pajek,
    }[form]
    with tempfile.NamedTemporaryFile() as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # about attributes, which are not used
        file.write(content)
        file.flush()
        try:
            return from_igraph(read(file.name))
        except igraph.InternalError as error:
            raise ValueError(re.sub(r"^Error at \S+ ", "", " ".join(str(error).split()))) from error


def _parse(content: bytes, hints: Hints) -> Observed:
    # Bytes that are not UTF-8 can only be in names, and need only stay distinct.
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "backslashreplace").read().replace("\xa0", " ")
    if "\0" in text:
        raise InputError(
            "it is not UTF-8 text (it may be UTF-16, a spreadsheet or an archive); save it as UTF-8 or CSV"
        )
    form = hints.form or _recognise(text, _SIGNATURES)
    if form in _SIGNATURES and hints.columns:
        raise InputError(f"--columns is for tables, and its format is {form}")
    if form == "mtx":
        return _with_scipy(text)
    if form in _SIGNATURES:
        # A blank line would silently end a Pajek file.
        lines = "".join(f"{line.strip()}\n" for line in text.split("\n") if line.strip())
        return _with_igraph(content if form == "graphml" else lines.encode(), str(form))
    if form is None and (unread := _recognise(text, _UNREAD)):
        raise InputError(
            f"it looks like {unread}, which is not read; export it as GraphML or as an edge list, "
            "or pass --format if it is a table"
        )
    from sweep.observed.tables import interpret

    return interpret(text, hints)


def read_graph(path: Path, hints: Hints) -> Observed:
    try:
        content = path.read_bytes()
        return _parse(gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content, hints)
    except (OSError, EOFError, OverflowError, MemoryError, zlib.error, csv.Error, ValueError) as error:
        reason = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
        raise InputError(f"cannot read {path}: {reason}") from error
