"""Reading a graph file. Its first lines say what it is, whatever its name; libraries do the parsing."""

import gzip
import io
import re
import tempfile
import warnings
import zlib
from pathlib import Path

from sweep.errors import InputError, unknown
from sweep.observed import simple
from sweep.observed.simple import Observed

_SIGNATURES = {
    "mtx": r"\A\s*%+MatrixMarket",
    "graphml": r"<graphml[\s>]",
    "pajek": r"^\s*\*vertices\s",
    "gml": r"^\s*graph\s*\[",
}
_TABLES = ("edges", "matrix", "degrees")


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
            return simple.from_igraph(read(file.name))
        except igraph.InternalError as error:
            raise ValueError(re.sub(r"^Error at \S+ ", "", " ".join(str(error).split()))) from error


def _parse(content: bytes, form: str | None, header: bool | None) -> Observed:
    # Bytes that are not UTF-8 can only be in names, and need only stay distinct.
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "backslashreplace").read().replace("\xa0", " ")
    if "\0" in text:
        raise InputError(
            "it is not UTF-8 text (it may be UTF-16, a spreadsheet or an archive); save it as UTF-8 or CSV"
        )
    signed = (
        name for name, sign in _SIGNATURES.items() if re.search(sign, text[:20_000], re.IGNORECASE | re.MULTILINE)
    )
    form = form or next(signed, None)
    if form == "mtx":
        from scipy.io import mmread

        body = re.sub(r"\A\s*%+", "%%", text).rstrip() + "\n"
        return simple.from_matrix(mmread(io.BytesIO(body.encode()), spmatrix=False))
    if form in _SIGNATURES:
        # A blank line would silently end a Pajek file.
        lines = "".join(f"{line.strip()}\n" for line in text.split("\n") if line.strip())
        return _with_igraph(content if form == "graphml" else lines.encode(), str(form))
    if text.lstrip().startswith(("<", "{")):
        raise InputError("it is XML or JSON, but not GraphML; export it as GraphML or as an edge list")
    from sweep.observed.tables import interpret

    return interpret(text, form, header)


def read_graph(path: Path, form: str | None, header: bool | None) -> Observed:
    if form not in (None, *_SIGNATURES, *_TABLES):
        raise unknown("format", str(form), [*_TABLES, *_SIGNATURES])
    try:
        content = path.read_bytes()
        return _parse(gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content, form, header)
    except (OSError, EOFError, zlib.error, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or str(error).strip()}") from error
