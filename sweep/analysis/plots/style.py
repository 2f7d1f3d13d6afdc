"""What the plots share. The colours are told apart with any common colour blindness."""

from collections.abc import Mapping
from typing import Any

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#BBBBBB"
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"


def literal(text: object) -> str:
    """Users' text, kept from being read as mathematics."""
    return str(text).replace("$", r"\$")


def naming(coordinates: Mapping[Any, Any]) -> str:
    """Two to a line, which fits over a panel."""
    pairs = [literal(f"{name} = {value}") for name, value in coordinates.items()]
    return ",\n".join(", ".join(pairs[i : i + 2]) for i in range(0, len(pairs), 2))


def is_numeric(coordinate: xr.DataArray) -> bool:
    """A dimension with no labels only counts its points."""
    return coordinate.name in coordinate.coords and coordinate.dtype.kind in "iuf"


def axes_or_new(axes: Axes | None) -> Axes:
    axes = axes or Figure((6, 4.2), layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return axes
