import gzip
import json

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
from sweep.observed.hints import Hints
from sweep.observed.objects import from_object
from sweep.observed.simple import impossibility

EDGES = [(0, 1), (0, 2), (0, 3), (1, 2), (3, 4), (4, 5), (5, 6), (2, 6), (0, 6)]
DEGREES = [4, 2, 3, 2, 2, 2, 3]
NAMES = ["Zoë Ames", "NA", "O'Neil", "José", "#tag", "Lee, Kim", "007"]
MATRIX = nx.to_numpy_array(nx.Graph(EDGES), dtype=int)


def rows(template, names=range(7)):
    return "".join(template.format(names[a], names[b], k=k + 1) + "\n" for k, (a, b) in enumerate(EDGES))


def grid(separator, labels=None):
    sides = [[f'"{label}"'] for label in labels] if labels else [[]] * 7
    return "".join(separator.join([*side, *map(str, row)]) + "\n" for side, row in zip(sides, MATRIX, strict=True))


BY_NODE = "".join(f"{node},{k}\n" for node, k in zip([3, 0, 6, 1, 5, 2, 4], DEGREES, strict=True))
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
    "R's subset": '"from" "to"\n' + rows('"{k}7" {} {}'),
    "R's subset with other names": '"giver" "taker"\n' + rows('"{k}7" {} {}'),
    "R's subset as CSV": '"","giver","taker"\n' + rows('"{k}7",{},{}'),
    "R's unquoted row numbers": "from to\n" + rows("{k} {} {}"),
    "times before the nodes": "start,end,source,target\n" + rows("{k},1{k},{},{}"),
    "t for time": "t,a,b\n" + rows("1,{},{}"),
    "a source of the data": "source,from,to\n" + rows("survey,{},{}"),
    "ids and names": "source_name,source_id,target_id,target_name\n" + rows("x,{},{},y"),
    "edges with a degree": "source,target,degree\n" + rows("{},{},2"),
    "commas in quotes between spaces": rows('"{}, Jr" "{}, Jr"', "ABCDEFG"),
    "a note of several lines": "from,to,note\n" + rows('{},{},"met, once\nin May"'),
    "header in a comment": "#id source target\n" + rows("{k} {} {}"),
    "tuples": rows("({}, {})"),
    "tuples with data": rows("('{}', '{}', {{'weight': 2}})", "abcdefg"),
    "tuples as names": rows("{} {} {{}}", [divmod(k, 3) for k in range(7)]),
    "tuples of tuples": rows("({}, {})", [divmod(k, 3) for k in range(7)]),
    "pandas' index": pd.DataFrame(EDGES, columns=["a", "b"]).to_csv(),
    "pandas' index and weights": ",a,b,w\n" + rows("{k}0,{},{},3"),
    "pandas' index and numbers": pd.DataFrame(EDGES).to_csv(),
    "pandas' numbers above names": "0,1\n" + rows("{},{}", "abcdefg"),
    "first edge from 0 to 1": rows("{},{}"),
    "notes after numbers": rows("{},{}").replace("1,2", "1,2 # a note, too").replace("4,5", "4,5 #note"),
    "notes after names": rows("{} {}", "abcdefg").replace("b c", "b c # a note"),
    "padded": rows("  {} ,  {} ,"),
    "matrix": grid(" "),
    "labelled matrix": f",{QUOTED}\n" + grid(",", NAMES),
    "R's matrix": f"{QUOTED}\n" + grid(",", NAMES),
    "numbered matrix": ",0,1,2,3,4,5,6\n" + grid(",", "0123456"),
    "true and false": pd.DataFrame(MATRIX > 0).to_csv(),
    "R's V1 to V7": '"",' + ",".join(f'"V{k}"' for k in "1234567") + "\n" + grid(",", "1234567"),
    "Python's list": str(DEGREES),
    "JSON's list": json.dumps(DEGREES, indent=1),
    "pandas' series": pd.Series(DEGREES).to_csv(),
    "k for degree": "node,k\n" + BY_NODE,
    "R's degrees": '"degree"\n' + "".join(f'"{name}" {k}\n' for name, k in zip("gfedcba", DEGREES, strict=True)),
    "numbers of nodes": "degree,num_nodes\n2,4\n3,2\n4,1\n",
    "lower-case banner": "%%matrixmarket matrix coordinate pattern general\n7 7 9\n" + rows("{} {}", range(1, 8)),
    "gml on one line": 'Creator "x" ' + " ".join(nx.generate_gml(nx.Graph(EDGES))),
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
SECOND_AND_THIRD = {"columns": ("2", "3")}
DEGREE_FRAME = pd.DataFrame(nx.Graph(EDGES).degree)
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
        assert sorted(read_graph(tmp_path / "GRAPH.TXT", Hints()).degrees) == sorted(DEGREES), how


def test_accents_in_a_windows_code_page(tmp_path):
    (tmp_path / "g.csv").write_bytes("from,to\nJosé,Josè\nJosé,Ann\n".encode("cp1252"))
    assert read_graph(tmp_path / "g.csv", Hints()).degrees.tolist() == [2, 1, 1]


@pytest.mark.parametrize(
    ("text", "message", "remedy"),
    [
        ("giver,taker\n" + rows("{},{}", "abcdefg"), "an edge or a header", {"header": True}),
        ("7 9\n" + rows("{} {}"), "an edge or a header", {"header": True}),
        ("".join(f"{i} {k}\n" for i, k in enumerate(DEGREES)), "each node with its degree", {"form": "degrees"}),
        (rows("{} {} 3") + "1 0\n", "differ in length", {"form": "edges"}),
        (rows("{},{}", [*range(6), "hub"]), "odd one", {"form": "edges"}),
        (rows("{k},{},{}"), "number the rows; .* --columns 2,3", SECOND_AND_THIRD),
        ("7 9\n" + rows("{0} {1}\n{1} {0}"), "an edge or a header", {"header": True}),
        ("7\n" + rows("{} {}"), "an edge or a header", {"header": True}),
        ("0,1,2\n" + rows("{},{},0.5"), "an edge or a header", {"header": True}),
        (pd.Series(DEGREES).to_csv(index=False), "a degree or a header", {"header": True}),
        (BY_NODE, "each node with its degree", {"form": "degrees"}),
        ("who,links\n" + BY_NODE, "each node with its degree", {"columns": ("links",)}),
        (DEGREE_FRAME.to_csv(), "each node with its degree", {"form": "degrees"}),
        (DEGREE_FRAME.to_csv(index=False), "each node with its degree", {"form": "degrees", "header": True}),
        ("a,b,degree\n" + rows("{},{},2"), "may hold degrees", {"columns": ("a", "b")}),
        ("from to\n" + rows("{k}7 {} {}"), "may be a row name", SECOND_AND_THIRD),
        (rows("{}\tpp\t{}", "ABCDEFG"), "--columns 1,3", {"columns": ("1", "3")}),
        (rows("{} pp {}", "ABCDEFG"), "--columns", {"columns": ("1", "3")}),
        (rows("20 {} {}"), "names in common; .* --columns 2,3", SECOND_AND_THIRD),
        (rows("20,,{},{}"), "--columns 3,4", {"columns": ("3", "4")}),
        ("when,a,b\n" + rows("20,{},{}"), "names in common", {"columns": ("A", "b")}),
        ("source,target,from,to\n" + rows("{},{},1,2"), "more than one pair", {"columns": ("source", "target")}),
        ("from,to\n" + rows("{},{}", "abcdefg").replace("b,c", '"b,c').replace("e,f", '"e,f'), "stray quote", None),
        ("from,to\n" + rows("{},{}", "abcdefg").replace("b,c", '"b,c').replace("e,f", 'e",f'), "stray quote", None),
        ("from,to\n" + rows("{},{}", "abcdefg").replace("b,c", '"b,c'), "after 'a d' has a stray quote", None),
        (rows("{},{}", "abcdefg").replace("b,c", "b,c # note"), "has a note", None),
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 1\n1 99999999999999999999\n", "out of range", None),
        ("%%MatrixMarket matrix coordinate pattern general\n9999999999 9999999999 1\n1 2\n", "past the limit", None),
        ("\u2003", "no edges", None),
        (nx.to_graph6_bytes(nx.Graph(EDGES), header=False), "graph6", None),
        ("# 0\n1\n2\n3\n# 1\n2\n", "LGL", None),
        (json.dumps(EDGES), "JSON", None),
        ("graph {\n0 -- 1\n}\n", "DOT", None),
        ("\n".join(nx.generate_adjlist(nx.Graph(EDGES))), "adjacency list", None),
        (rows("Mr {} Mr {}", "ABCDEFG"), "spaces may be inside names", None),
        ("from,to\nLee, Kim,Ann\nAnn,Bo\nBo,Cy\n", "more fields than the header", None),
        ("0\t\n" + rows("{}\t{}"), "only one node", None),
        ("\t5\n" + rows("{}\t{}"), "only one node", None),
        (rows("0.{k}5,{},{}"), "names in common", SECOND_AND_THIRD),
        (rows("0.{k}5,{}1"), "where a node should be", None),
        (pd.DataFrame(MATRIX).iloc[:, :-1].to_csv(), "not square", None),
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
        read_graph(path, Hints())
    if remedy:
        assert sorted(read_graph(path, Hints(**remedy)).degrees) == sorted(DEGREES)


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
        pd.DataFrame(MATRIX).iloc[:, ::-1],
        pd.DataFrame(MATRIX, columns=NAMES),
        sparse.csr_matrix(MATRIX),
        sparse.coo_array(np.array(DEGREES)),
        EDGES,
        np.array(EDGES),
        pd.DataFrame([(0.5, a, b) for a, b in EDGES], columns=["weight", "source", "target"]),
    ],
    ids=lambda graph: type(graph).__name__,
)
def test_python_objects(graph):
    assert from_object(graph, Hints()).degrees.tolist() == DEGREES


def test_it_says_what_it_changed():
    graph = nx.DiGraph([(0, 0), (0, 1), (1, 0, {"weight": 2}), (1, 2)])
    assert from_object(graph, Hints()).changes == [
        "dropped 1 loop",
        "merged 1 repeated or reversed edge",
        "ignored direction",
        "ignored weights and other edge data",
    ]
    assert from_object(MATRIX, Hints()).changes == []


def read(tmp_path, text, **hints):
    (tmp_path / "g").write_text(text)
    return read_graph(tmp_path / "g", Hints(**hints))


def test_it_says_how_it_read_a_table(tmp_path):
    found = read(tmp_path, "Friends\nweight,to,from\n0,a,b\n0.000,b,c\n2,c,d\n")
    assert found.reading == ["'Friends' as a title", "nodes from columns 3 (from) and 2 (to)"]
    assert found.changes == ["ignored weights and other edge data", "kept 2 edges of weight 0"]
    assert "as an edge" in read(tmp_path, rows("{},{}")).reading[0]
    assert read(tmp_path, FORMS["pandas' index"]).changes == []


def test_times_that_are_also_names_of_nodes_are_doubted_and_small_weights_are_not(tmp_path):
    graph = nx.gnm_random_graph(60, 180, seed=1)
    with pytest.raises(sweep.InputError, match="names in common"):
        read(tmp_path, "".join(f"{k // 2} {a} {b}\n" for k, (a, b) in enumerate(graph.edges)))
    weighted = read(tmp_path, "".join(f"{a} {b} {k % 10}\n" for k, (a, b) in enumerate(graph.edges)))
    assert sorted(weighted.degrees) == sorted(degree for _, degree in graph.degree if degree)


def test_the_sides_of_a_bipartite_konect_file_are_numbered_apart(tmp_path):
    assert read(tmp_path, "% bip unweighted\n% 3 2 2\n1 1\n1 2\n2 1\n").degrees.tolist() == [2, 2, 1, 1]


def test_options_are_obeyed_and_settle_only_their_own_doubt(tmp_path):
    assert read(tmp_path, "0\n1\n1\n", header=False).degrees.tolist() == [0, 1, 1]
    assert read(tmp_path, "[1, 2, 1]").degrees.tolist() == [1, 2, 1]
    assert read(tmp_path, FORMS["pandas' index"], form="edges").degrees.tolist() == DEGREES
    assert read(tmp_path, "a b\n" + rows("{} {} 0.5"), header=True).degrees.tolist() == DEGREES
    with pytest.raises(sweep.InputError, match="number the rows"):
        read(tmp_path, rows("{k},{},{}"), form="edges")


@pytest.mark.parametrize(
    ("columns", "message"),
    [(("giver", "takr"), "did you mean 'taker'"), (("0", "1"), "count from 1"), (("1", "giver"), "same column twice")],
)
def test_wrong_columns(tmp_path, columns, message):
    with pytest.raises(sweep.InputError, match=message):
        read(tmp_path, "giver,taker\n" + rows("{},{}"), columns=columns)


@given(st.lists(st.integers(0, 6), min_size=1, max_size=9).map(lambda x: [*x, sum(x) % 2]))
def test_possible_degrees_against_networkx(degrees):
    assert (impossibility(np.array(degrees)) is None) == nx.is_graphical(degrees)
