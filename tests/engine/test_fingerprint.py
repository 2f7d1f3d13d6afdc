import linecache
import runpy
import sys

import pytest

from sweep.engine.shipping import pack
from sweep.errors import RunError
from sweep.study import Study

HELPER = "def twice(x):\n    return 2 * x\n\ndef unused():\n    return 0\n"
STUDY = """
import functools
from dataclasses import dataclass
import numpy as np
from scipy import stats
import neighbour

SCALE = 1.5
TABLE = {"a": np.arange(3.0), "b": {"x", "y"}}
LAW = stats.norm(0, 3)
UNUSED = 1

@dataclass
class Model:
    offset: float = 4
    def shifted(self, x):
        return x + self.offset

@functools.cache
def cached(x):
    return x + 5

def make(power):
    def f(rng, x, extra=6):
        import late
        values = [neighbour.twice(k) for k in (x, extra)]
        total = sum(values) + Model().shifted(SCALE) + cached(x) + late.VALUE
        return {"y": total**power + TABLE["a"][1] + LAW.rvs(random_state=rng)}
    return f

f = make(7)
"""


@pytest.fixture
def identify(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def identify(old="", new=""):
        files = {"study.py": STUDY, "neighbour.py": HELPER, "late.py": "VALUE = 8\n"}
        assert any(old in text for text in files.values())
        for name, text in files.items():
            (tmp_path / name).write_text(text.replace(old, new))
        linecache.clearcache()
        try:
            return pack(Study(runpy.run_path(str(tmp_path / "study.py"))["f"])).identity
        finally:
            sys.modules.pop("neighbour")
            sys.modules.pop("late", None)

    return identify


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("SCALE = 1.5", "# A comment.\n\nSCALE = 1.5  # another"),
        ("        import late", '        """A docstring."""\n        import late'),
        ("sum(values) + Model()", "sum(\n            values\n        ) + Model()"),
        ("def f(rng, x,", "def f(rng, x: float,"),
        ("UNUSED = 1", "UNUSED = 2"),
        ("return 0", "return 1"),
    ],
)
def test_edits_that_change_nothing(identify, old, new):
    assert identify().matches(identify(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("total**power", "total*power"),
        ("1.5", "1.25"),
        ("arange(3.0)", "arange(4.0)"),
        ("norm(0, 3)", "norm(0, 2)"),
        ("float = 4", "float = 3"),
        ("x + self.offset", "x - self.offset"),
        ("x + 5", "x + 4"),
        ("extra=6", "extra=5"),
        ("make(7)", "make(6)"),
        ("VALUE = 8", "VALUE = 9"),
        ("2 * x", "3 * x"),
        ("twice(k) for", "twice(-k) for"),
    ],
)
def test_edits_that_may_change_results(identify, old, new):
    assert not identify().matches(identify(old, new))


ROUTES = {
    "namespace package": ("import space.inner", "space.inner.scale(x)"),
    "getattr": ("import helper", "getattr(helper, 'scale')(x)"),
    "module in a dict": ("import helper; BY = {'a': helper}", "BY['a'].scale(x)"),
    "module as an argument": ("import helper\ndef use(m, x): return m.scale(x)", "use(helper, x)"),
    "late import of a submodule": ("def use(x):\n from space import inner\n return inner.scale(x)", "use(x)"),
    "import by a late import": ("def use(x):\n import outer\n return outer.scale(x)", "use(x)"),
    "object with a func": ("class A:\n def __init__(s): s.func, s.k = lambda x: x, 1234\na = A()", "a.k"),
    "decorated method": (
        "import functools\ndef d(f): return functools.wraps(f)(lambda s: f(s))\n"
        "class A:\n @d\n def m(s): return s.k\na = A(); a.k = 1234; m = a.m",
        "m()",
    ),
    "function attribute": ("def g(): return g.k\ng.k = 1234", "g()"),
    "cached property": ("import functools\nclass A:\n @functools.cached_property\n def k(s): return 1234", "A().k"),
    "attribute dict": ("class A(dict): __getattr__ = dict.get\na = A(k=1234)", "a.k"),
    "default factory": (
        "from dataclasses import *\n@dataclass\nclass A: k: int = field(default_factory=lambda: 1234)",
        "A().k",
    ),
    "special method": ("from dataclasses import *\n@dataclass\nclass A:\n def __call__(s): return 1234", "A()()"),
    "pattern": ("import re; R = re.compile('1234')", "R.groups"),
    "read-only dict": ("import types; D = types.MappingProxyType({'k': 1234})", "D['k']"),
    "mask": ("import numpy as np; A = np.ma.masked_less([1, 2000], 1234)", "A.count()"),
}


@pytest.mark.parametrize("route", ROUTES)
def test_an_edit_is_noticed_however_the_study_reaches_it(tmp_path, monkeypatch, route):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "space").mkdir()
    scale, (head, expression) = "def scale(x):\n    return 1234 * x\n", ROUTES[route]
    study = f"{head}\ndef f(rng, x):\n    return {{'y': {expression}}}\n"
    files = {"study.py": study, "helper.py": scale, "space/inner.py": scale, "outer.py": "from helper import scale"}

    def identity(number):
        for name, text in files.items():
            (tmp_path / name).write_text(text.replace("1234", number))
        linecache.clearcache()
        try:
            return pack(Study(runpy.run_path(str(tmp_path / "study.py"))["f"])).identity
        finally:
            for name in ("helper", "space", "space.inner", "outer"):
                sys.modules.pop(name, None)

    assert identity("1234") == identity("1234")
    assert not identity("1234").matches(identity("5678"))


def test_a_worker_refuses_a_late_import_that_was_edited_after_the_run_began(tmp_path, monkeypatch):
    def study(rng):
        import edited_later

        return {"y": edited_later.K}

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited_later.py").write_text("K = 1")
    parcel = pack(Study(study))
    (tmp_path / "edited_later.py").write_text("K = 1  # a comment")
    assert parcel.unpack()[0].function(None) == {"y": 1}
    (tmp_path / "edited_later.py").write_text("K = 2")
    with pytest.raises(RunError, match="imports edited_later as it runs"):
        parcel.unpack()
    assert pack(Study(study)).unpack()[0].function(None) == {"y": 2}


def test_the_source_digest_is_the_same_in_every_python(identify):
    assert identify().source == "0e58ffb319087531"


def test_a_file_edited_after_it_was_imported_does_not_vouch_for_the_old_code(tmp_path):
    file = tmp_path / "study.py"
    file.write_text("def f(rng):\n    return {'y': 1}\n")
    old = runpy.run_path(str(file))["f"]
    file.write_text("def f(rng):\n    return {'y': 2}\n")
    assert not pack(Study(old)).identity.matches(pack(Study(runpy.run_path(str(file))["f"])).identity)
