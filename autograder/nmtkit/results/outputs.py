"""What a notebook showed when it was saved. The staff read it; no score depends on it."""

from typing import Literal

from msgspec import Struct


class Output(Struct, frozen=True):
    kind: Literal["picture", "text", "html", "markdown", "notice"]  # A notice is the kit's own.
    content: str  # Of a picture: its `data:` address.


class CellOutputs(Struct, frozen=True):
    cell: int  # All cells count, from 1.
    heading: str  # The nearest one above the cell.
    outputs: tuple[Output, ...]


class SavedOutputs(Struct, frozen=True):
    code_cells: int
    cells_run: int  # 0 if the notebook was never run, or its outputs were cleared.
    cells: tuple[CellOutputs, ...] = ()
