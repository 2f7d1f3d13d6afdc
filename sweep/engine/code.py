"""Python code in forms that comments, docstrings and formatting do not affect."""

import ast
import contextlib
import dis
import hashlib
import linecache
import types
from collections.abc import Iterator

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def digest(description: object) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()[:16]


def nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from nested(constant)


def instructions(code: types.CodeType) -> list[dis.Instruction]:
    """Its own, and those of all that is defined inside it."""
    return [step for each in nested(code) for step in dis.get_instructions(each) if step.opname != "EXTENDED_ARG"]


def bytecode(code: types.CodeType) -> object:
    def constant(value: object) -> object:
        if isinstance(value, types.CodeType):
            return bytecode(value)
        return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)

    steps = [
        (step.opname, constant(code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval))
        for step in dis.get_instructions(code)
    ]
    return code.co_varnames, code.co_argcount, code.co_exceptiontable, steps


def syntax(node: object) -> object:
    """A tree without docstrings or annotations, and without the empty fields that Python versions differ in."""
    if isinstance(node, list):
        return [syntax(n) for n in node if not (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = [(name, value) for name, value in ast.iter_fields(node) if name not in ("annotation", "returns")]
    return type(node).__name__, [(name, syntax(value)) for name, value in fields if value not in (None, [])]


def source(code: types.CodeType) -> object:
    """The function's syntax. LookupError if its file is gone, or no longer gives the code that would run."""
    with contextlib.suppress(SyntaxError):
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
        module = compile(tree, code.co_filename, "exec", dont_inherit=True)
        twins = [other for other in nested(module) if other.co_firstlineno == code.co_firstlineno]
        found = [
            node
            for node in ast.walk(tree)
            if isinstance(node, _FUNCTIONS)
            and min(n.lineno for n in [node, *getattr(node, "decorator_list", [])]) == code.co_firstlineno
        ]
        if len(found) == 1 and bytecode(code) in map(bytecode, twins):
            return syntax(found[0])
    raise LookupError(code.co_name)
