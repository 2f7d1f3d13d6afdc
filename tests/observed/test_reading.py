import gzip

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import sweep
from sweep.observed.files import read_graph
from sweep.observed.simple import from_object, impossibility

EDGES = [(0, 1), (0, 2), (0, 3), (1, 2), (3, 4), (4, 5), (5, 6), (2, 6), (0, 6)]
DEGREES = [4, 2, 3, 2, 2, 2, 3]
NAMES = ["Zoë Ames", "NA", "O'Neil", "José", "#tag", "Lee, Kim", "007"]
MATRIX = nx.to_numpy_array(nx.Graph(EDGES), dtype=int)


def rows(template, names=range(7)):
    return "".join(template.format(names[a], names[b], k=k + 1) + "\n" for k, (a, b) in enumerate(EDGES))


def grid(separator, labels=None):
    sides = [[f'"{label}"'] for label in labels] if labels else [[]] * 7
    return "".join(separator.join([*side, *map(str, row)]) + "\n" for side, row in zip(sides, MATRIX, strict=True))


QUOTED = ",".join(f'"{name}"' for name in NAMES)
FORMS = {
    "snap": "# Nodes: 7 Edges: 18\n# FromNodeId\tToNodeId\n" + rows("{0}0\t{1}0") + rows("{1}0\t{0}0") + "30\t30\n",
    "konect": "% sym weighted\n% 9 7 7\n" + rows("{}1 {}1 0.5 10{k}"),
    "networkx": rows("{} {} {{'weight': 1, 'colour': 'red'}}"),
    "floats": rows("{}.0 {}.0"),
    "gephi": "Source,Target,Type,weight,book\n" + rows('"{}","{}",Undirected,{k},1', NAMES),
    "columns in another order": "id,weight,to,from\n" + rows("{k},3,{},{}"),
    "names with no header": rows("{}\t{}", NAMES),
    "semicolons under a title": "Friends, 2024;;\n;;\nfrom;to;weight\n" + rows("{};{};0,5", NAMES) + ";;\n",
    "decimal commas": rows("{} {} 0,5"),
    "title and an unusual header": "My graph\n\ngiver taker\n" + rows("{} {}"),
    "R's row numbers": '"","V1","V2"\n' + rows('"{k}",{},{}'),
    "R's short header": '"from" "to"\n' + rows('"{k}" {} {}'),
    "padded": rows("  {} ,  {} ,"),
    "matrix": grid(" "),
    "labelled matrix": f",{QUOTED}\n" + grid(",", NAMES),
    "R's matrix": f"{QUOTED}\n" + grid(",", NAMES),
    "numbered matrix": ",0,1,2,3,4,5,6\n" + grid(",", "0123456"),
    "degrees": "".join(f"{degree}\n" for degree in DEGREES),
    "degrees in a row": ", ".join(map(str, DEGREES)),
    "degree column": "node;degree\n" + "".join(f"{name};{k}\n" for name, k in zip(NAMES, DEGREES, strict=True)),
    "degree counts": "degree,count\n2,4\n3,2\n4,1\n",
    "matrix market": "%%MatrixMarket matrix coordinate pattern symmetric\n% note\n7 7 9\n"
    + rows("{1} {0}", range(1, 8)),
    "pajek lists": "*Vertices 7\n" + '1 "Ames, Zoë"\n*Edgeslist\n1 2 3 4 7\n2 3\n4 5\n6 5 7\n3 7\n',
    "gml with repeats": "graph\n[ directed 1\n"
    + "".join(f"node [ id {k} ]\n" for k in range(7))
    + 2 * rows("edge [ source {} target {} ]")
    + "]",
    "graphml": "\n".join(nx.generate_graphml(nx.relabel_nodes(nx.Graph(EDGES), dict(enumerate(NAMES))))),
}
SAVED = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac with blank rows": lambda text: text.replace("\n", "\r\r").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_however_it_is_saved(tmp_path, form):
    for how, save in SAVED.items():
        (tmp_path / "GRAPH.TXT").write_bytes(save(FORMS[form]))
        assert sorted(read_graph(tmp_path / "GRAPH.TXT", None, None).degrees) == sorted(DEGREES), how


def test_accents_in_a_windows_code_page(tmp_path):
    (tmp_path / "g.csv").write_bytes("from,to\nJosé,Josè\nJosé,Ann\n".encode("cp1252"))
    assert read_graph(tmp_path / "g.csv", None, None).degrees.tolist() == [2, 1, 1]


@pytest.mark.parametrize(
    ("text", "message", "remedy"),
    [
        ("giver,taker\n" + rows("{},{}", "abcdefg"), "an edge or a header", {"header": True}),
        ("7 9\n" + rows("{} {}"), "an edge or a header", {"header": True}),
        ("".join(f"{i} {k}\n" for i, k in enumerate(DEGREES)), "each node with its degree", {"form": "degrees"}),
        (rows("{} {} 3") + "1 0\n", "differ in length", {"form": "edges"}),
        (rows("{},{}", [*range(6), "hub"]), "odd one", {"form": "edges"}),
        (rows("{k},{},{}"), "number the rows", None),
        (rows("Mr {} Mr {}", "ABCDEFG"), "spaces may be inside names", None),
        ("from,to\nLee, Kim,Ann\nAnn,Bo\nBo,Cy\n", "more fields than the header", None),
        ("0\t\n" + rows("{}\t{}"), "only one node", None),
        ("\t5\n" + rows("{}\t{}"), "only one node", None),
        (rows("0.{k}5,{},{}"), "where a node should be", None),
        (grid(",")[:-14], "not square", None),
        (grid(",").replace("1", "NA", 1), "'NA' is neither", None),
        (rows("{},{}").encode("utf-16"), "save it as UTF-8", None),
        (gzip.compress(b"1 2\n" * 99)[:-9], "ended before", None),
        ("%%MatrixMarket matrix coordinate pattern general\n3 4 1\n1 2\n", "square", None),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "Unknown target node", None),
        ('{"nodes": []}', "JSON", None),
        ("# nothing\n", "no edges", None),
    ],
)
def test_an_unclear_file_gets_its_cause_and_a_remedy_that_works(tmp_path, text, message, remedy):
    (path := tmp_path / "g").write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(sweep.InputError, match=message):
        read_graph(path, None, None)
    if remedy:
        assert sorted(read_graph(path, **{"form": None, "header": None} | remedy).degrees) == sorted(DEGREES)


@pytest.mark.parametrize(
    "graph",
    [
        DEGREES,
        nx.MultiDiGraph(EDGES * 2 + [(1, 1)]),
        nx.Graph(EDGES).degree,
        igraph.Graph(EDGES, directed=True),
        MATRIX * 2.5,
        np.triu(MATRIX) > 0,
        pd.DataFrame(MATRIX),
        sparse.csr_matrix(MATRIX),
    ],
    ids=lambda graph: type(graph).__name__,
)
def test_python_objects(graph):
    assert from_object(graph).degrees.tolist() == DEGREES


def test_it_says_what_it_changed():
    graph = nx.DiGraph([(0, 0), (0, 1), (1, 0, {"weight": 2}), (1, 2)])
    assert from_object(graph).changes == [
        "dropped 1 loop",
        "merged 1 repeated or reversed edge",
        "ignored direction",
        "ignored weights and other edge data",
    ]
    assert from_object(MATRIX).changes == []


@given(st.lists(st.integers(0, 6), min_size=1, max_size=9).map(lambda x: [*x, sum(x) % 2]))
def test_possible_degrees_against_networkx(degrees):
    assert (impossibility(np.array(degrees)) is None) == nx.is_graphical(degrees)
