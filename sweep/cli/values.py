"""Grid values from text: lists, and ranges that give the numbers a person would type."""

import re
from decimal import Decimal
from typing import Any

from sweep.errors import InputError
from sweep.study import Value

MOST_VALUES = 10**6
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?"
_RANGE = re.compile(rf"(?:(lin|log):)?({_NUMBER}):({_NUMBER}):({_NUMBER})")


def _typed(values: list[Decimal], *, whole: bool) -> list[Value]:
    return [int(value) if whole else float(value) for value in values]


def _is_integer(number: Decimal) -> bool:
    """Written as one: 10 or 1e3, but not 10.0."""
    return int(number.as_tuple().exponent) >= 0


def _require_count(name: str, count: Decimal) -> int:
    if count != int(count) or not 1 <= count <= MOST_VALUES:
        raise InputError(f"a range of {name} must have from 1 to {MOST_VALUES:,} values, not {count:,}")
    return int(count)


def stepped(name: str, start: Decimal, stop: Decimal, step: Decimal) -> list[Value]:
    if not step or (stop - start) / step < 0:
        raise InputError(f"a step of {step} never takes {name} from {start} to {stop}")
    count = _require_count(name, Decimal(int((stop - start) / step) + 1))
    return _typed([start + i * step for i in range(count)], whole=_is_integer(start) and _is_integer(step))


def spaced(name: str, start: Decimal, stop: Decimal, count: Decimal, *, log: bool) -> list[Value]:
    """Inner values are rounded: log ones to 3 digits or to integers, linear ones to 12 digits."""
    steps, whole = _require_count(name, count) - 1, _is_integer(start) and _is_integer(stop)
    if not log:
        inner = [Decimal(f"{start + (stop - start) * i / steps:.12g}") for i in range(1, steps)]
        whole = whole and all(value == int(value) for value in inner)
    elif min(start, stop) <= 0:
        raise InputError(f"a log range of {name} needs positive ends, not {start} and {stop}")
    else:
        exact = [float(start) * float(stop / start) ** (i / steps) for i in range(1, steps)]
        inner = [Decimal(round(value) if whole else f"{value:.3g}") for value in exact]
    return list(dict.fromkeys(_typed([start, *inner, stop][: steps + 1], whole=whole)))


def is_range(text: str) -> bool:
    return _RANGE.fullmatch(text.strip()) is not None


def _item(name: str, text: str) -> list[Value]:
    if match := _RANGE.fullmatch(text):
        start, stop, third = map(Decimal, match.groups()[1:])
        return (
            spaced(name, start, stop, third, log=match[1] == "log") if match[1] else stepped(name, start, stop, third)
        )
    if re.fullmatch(_NUMBER, text):
        return _typed([Decimal(text)], whole=_is_integer(Decimal(text)))
    if not text or re.fullmatch(rf"(lin|log):[-+.\d].*|{_NUMBER}(:|\.\.){_NUMBER}", text):
        raise InputError(
            f"cannot read {text!r} in the values of {name}; write a list such as 10,20, or a range: "
            "START:STOP:STEP, lin:START:STOP:COUNT or log:START:STOP:COUNT"
        )
    words: dict[str, Value] = {"true": True, "false": False, "nan": float("nan"), "inf": float("inf")}
    return [words.get(text.lower(), text)]


def parse_values(name: str, text: str) -> list[Value]:
    """
    >>> parse_values("p", "0.01,0.1:0.4:0.1"), parse_values("n", "log:10:1000:5")
    ([0.01, 0.1, 0.2, 0.3, 0.4], [10, 32, 100, 316, 1000])
    """
    return [value for item in text.split(",") for value in _item(name, item.strip())]


def assignments(texts: tuple[str, ...], **shorthands: Any) -> dict[str, str]:
    """NAME=VALUES options, together with options such as --n that stand for one."""
    found = {name: text for name, text in shorthands.items() if text is not None}
    for text in texts:
        name, equals, values = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"write NAME=VALUES, not {text!r}")
        if name in found:
            raise InputError(f"{name} is given twice; list its values once, with commas")
        found[name] = values
    return found
