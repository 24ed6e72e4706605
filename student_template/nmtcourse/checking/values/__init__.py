"""How results are compared, shown and watched for change, in public and hidden checks alike.

Nothing here imports torch or NumPy, because the process that judges hidden checks has neither.
"""

from nmtcourse.checking.values.compare import TOLERANCE, difference, differs
from nmtcourse.checking.values.convert import label, to_plain
from nmtcourse.checking.values.data import Array, Items, Opaque, Pairs, Value, native
from nmtcourse.checking.values.display import show
from nmtcourse.checking.values.snapshot import Snapshot

__all__ = [
    "TOLERANCE",
    "Array",
    "Items",
    "Opaque",
    "Pairs",
    "Snapshot",
    "Value",
    "difference",
    "differs",
    "label",
    "native",
    "show",
    "to_plain",
]
