"""What the judge and a worker say to each other: bounded, typed MessagePack, never a pickle."""

import ast
import marshal
import socket
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from nmtcourse.checking.extraction import Program
from nmtcourse.checking.values.data import MAX_ITEMS, Label, Opaque, Value, unfolded_size

MAX_REPLY_BYTES = 2**20
MAX_REQUEST_BYTES = 2**28
MOST_TRACED_VALUES = 20_000
_HEADER_BYTES = 4

Message = TypeVar("Message")
Labels = Annotated[list[Label], Meta(max_length=50)]


class Case(Struct, frozen=True, omit_defaults=True):
    """One call, as source code, so that feedback can show exactly what ran.

    call: an expression that uses the graded function and the variables.
    variables: name -> expression, evaluated in order. The call must leave them unchanged, apart
        from those in `may_change`.
    observe: name -> expression, evaluated after the call, whose value is then `result`.
    clues: more of those, evaluated only for feedback.
    ties: the order in which topk and unstable sorts give equal values, if it matters.
    gpu: whether a second device is present. The variables can then name it `gpu`.
    raises: the error that the call should raise, if any.
    seed: for Python's, NumPy's and torch's random numbers, set before the variables are made.
    method: for a graded class, the method that this case tries, such as "Encoder.forward".
    given: name -> value, for rules that need to know how the case was made. It stays in the judge.
    """

    call: str
    variables: dict[str, str] = {}
    imports: tuple[str, ...] = ()
    may_change: tuple[str, ...] = ()
    observe: dict[str, str] = {}
    clues: dict[str, str] = {}
    ties: str = ""
    gpu: bool = False
    raises: str = ""
    seed: int = 0
    method: str = ""
    given: dict[str, Value] = {}

    def expressions(self) -> list[str]:
        return [self.call, *self.variables.values(), *self.observe.values(), *self.clues.values()]


class Helpers(Struct, frozen=True):
    """Right helpers that take the place of a student's wrong ones. `source` defines only those."""

    names: list[str] = []
    source: str = ""


class Load(Struct, frozen=True):
    """The first request. `ruled_out` maps a function to the dotted names that it may not call."""

    program: Program
    statement_seconds: float
    ruled_out: dict[str, list[str]]
    helpers: Helpers = Helpers()


class Definition(Struct, frozen=True):
    """One function or method of a program, from its first decorator on."""

    filename: str
    line: int
    text: str
    owner: str = ""  # The class that it is in.

    def holds(self, frame: "Frame") -> bool:
        last = self.line + self.text.count("\n")
        return frame.filename == self.filename and self.line <= frame.line <= last

    def parse(self) -> tuple[ast.Module, ast.FunctionDef]:
        """A module that holds only this, with its own line numbers; and the function in that."""
        header = f"class {self.owner}:" if self.owner else "if True:" * self.text[0].isspace()
        module = ast.parse(
            "\n".join([*[""] * (self.line - 2), *[header][: self.line - 1], self.text])
        )
        function = module.body[0].body[0] if header else module.body[0]  # type: ignore[attr-defined]
        if not isinstance(function, ast.FunctionDef):
            raise SyntaxError("not a function")
        return module, function


class Probe(Struct, frozen=True):
    """How to run cases as an experiment. Steps are counted, so a loop stops at the same point."""

    most_steps: int
    edited: Definition | None = None  # It stands in for the one that starts at the same line.
    traces: bool = False  # Whether to report the values that the function computes.


class Calls(Struct, frozen=True):
    """Every later request; each case gets an `Outcome` of its own.

    code: each expression in the cases, compiled. The judge does that once for a whole class.
    patch: Python source, run in a fresh namespace that holds `original`: the loaded function, or
        None. These cases then use the graded names that it defines.
    """

    function: str
    cases: list[Case]
    for_feedback: bool
    code: dict[str, bytes]
    patch: str = ""
    probe: Probe | None = None

    @classmethod
    def of(
        cls,
        function: str,
        cases: list[Case],
        for_feedback: bool,
        patch: str = "",
        probe: Probe | None = None,
    ) -> "Calls":
        code = {source: _compiled(source) for case in cases for source in case.expressions()}
        cases = [replace(case, given={}) if case.given else case for case in cases]
        return cls(function, cases, for_feedback, code, patch, probe)

    def evaluate(self, expression: str, scope: dict[str, Any]) -> Any:
        return eval(marshal.loads(self.code[expression]), scope)


@lru_cache(maxsize=20_000)
def _compiled(expression: str) -> bytes:
    return marshal.dumps(compile(expression, "<case>", "eval"))


class LoadReport(Struct, frozen=True):
    defined: list[Label]
    failures: dict[Label, Labels]


class Frame(Struct, frozen=True, array_like=True):
    filename: Label
    line: int
    function: Label


class Failure(Struct, frozen=True):
    """Why a call gave no value: an error, with its base classes after it, or a limit."""

    kinds: Annotated[Labels, Meta(min_length=1)]
    message: Label = ""
    frames: Annotated[list[Frame], Meta(max_length=50)] = []  # The student's; innermost last.

    @property
    def kind(self) -> str:
        return self.kinds[0]


# Kinds of failure after which a worker is not used again.
TIMED_OUT = "<timed out>"
OUT_OF_MEMORY = "<out of memory>"
DIED = "<died>"

OUT_OF_STEPS = "<out of steps>"  # Under a probe. The worker lives on.

# One whole number; a larger value; a part of one, which two programs seldom share by chance; the
# first call of a model's method; or conduct: the mode of such a call, or a change to an argument.
ValueKind = Literal["number", "whole", "part", "call", "conduct"]


class TracedValue(Struct, frozen=True, array_like=True):
    hash: int
    site: Annotated[int, Meta(ge=0)]  # Where it was first computed: an index of `Trace.sites`.
    kind: ValueKind


class Trace(Struct, frozen=True):
    """The values that a call computed and that its arguments did not hold, in order."""

    sites: list[tuple[Label, int]]  # A file's name and a line.
    values: Annotated[list[TracedValue], Meta(max_length=MOST_TRACED_VALUES)]

    def __post_init__(self) -> None:
        if any(value.site >= len(self.sites) for value in self.values):
            raise ValueError("a traced value has no site")


class Outcome(Struct, frozen=True, omit_defaults=True):
    value: Value = None
    failure: Failure | None = None
    observed: dict[Label, Value] = {}
    changed: Labels = []  # The variables that the call altered.
    shortcut: Label = ""  # A ruled-out name that it called.
    printed: Label = ""
    steps: Annotated[int, Meta(ge=0)] = 0  # This and the next come only under a probe.
    trace: Trace | None = None

    def __post_init__(self) -> None:
        if unfolded_size([self.value, *self.observed.values()]) > 10 * MAX_ITEMS:
            raise ValueError("a reply is too large or nested too deeply")

    def part(self, name: str) -> Value:
        """The returned value, called "result", or an observation."""
        if name == "result":
            return self.value
        return self.observed.get(name, Opaque("nothing"))


class BadMessageError(Exception):
    """The other end sent something that is not a message of the expected type and size."""


class Channel:
    """Length-prefixed messages over a socket."""

    def __init__(self, connection: socket.socket, max_bytes: int) -> None:
        self.socket = connection
        self._max_bytes = max_bytes
        self._buffer = bytearray()

    def send(self, message: Any) -> None:
        body = msgspec.msgpack.encode(message)
        self.socket.sendall(len(body).to_bytes(_HEADER_BYTES, "big") + body)

    def receive(self, kind: type[Message], wait: Callable[[], None] = lambda: None) -> Message:
        """The next message. `wait` is called before each read, and may raise to give up."""
        size = int.from_bytes(self._read(_HEADER_BYTES, wait), "big")
        if size > self._max_bytes:
            raise BadMessageError(f"a message of {size} bytes is over the limit")
        try:
            return msgspec.msgpack.decode(self._read(size, wait), type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise BadMessageError(str(error)) from error

    def _read(self, size: int, wait: Callable[[], None]) -> bytearray:
        while len(self._buffer) < size:
            wait()
            chunk = self.socket.recv(2**16)
            if not chunk:
                raise EOFError
            self._buffer += chunk
        data = self._buffer[:size]
        del self._buffer[:size]
        return data
