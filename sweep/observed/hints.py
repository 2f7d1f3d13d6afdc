"""What the user may say about a file, to settle what its content leaves open."""

from dataclasses import dataclass

from sweep.errors import InputError, unknown

FORMATS = ("edges", "matrix", "degrees", "mtx", "graphml", "gml", "pajek")


@dataclass(frozen=True)
class Hints:
    form: str | None = None
    header: bool | None = None
    columns: tuple[str, ...] = ()  # names, or positions from 1: two of nodes, or one of degrees

    def __post_init__(self) -> None:
        if self.form not in (None, *FORMATS):
            raise unknown("format", str(self.form), FORMATS)
        allowed = {None: (1, 2), "edges": (2,), "degrees": (1,)}.get(self.form, ())
        if self.columns and (len(self.columns) not in allowed or not all(self.columns)):
            raise InputError(
                "--columns takes an edge list's two columns of nodes, such as 2,3, or a table's one column of "
                f"degrees, not {','.join(self.columns)!r}" + (f" with --format {self.form}" if self.form else "")
            )

    @property
    def may_be_matrix(self) -> bool:
        return self.form in (None, "matrix") and not self.columns

    @property
    def column_names(self) -> list[str]:
        return [column for column in self.columns if not column.isdecimal()]
