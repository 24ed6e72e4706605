"""What the decoders' cases share: a scripted model, its sources, and the call."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from nmtcourse.scripts import Script, Tokens
from nmtcourse.tokens import EOS, PAD
from nmtkit.checks import Case, Draw

from ..rules import USAGE
from .searching import AnyScript

HOSTILE_ORDERS = ("last", "last", "shuffled")
# Clues import what they need, because a case's own imports are shown in the feedback.
_SEEDERS = (
    "__import__('random').seed",
    "__import__('numpy').random.seed",
    "torch.default_generator.manual_seed",
)


def draw_script(draw: Draw, vocab_size: int = 0, **options: Any) -> Script:
    return Script(vocab_size or draw.randint(7, 9), draw.randrange(10**6), **options)


def draw_source(draw: Draw, script: AnyScript) -> Tokens:
    return (*draw.ids(draw.randint(1, 4), range(4, script.vocab_size)), EOS)


def decoder_case(
    source_code: str,
    script: Script | str,
    sources: Sequence[Tokens],
    max_len: int,
    ties: str = "",
    device: str = "",
    copies: int = 1,
    batched: bool = False,
    uses_defaults: bool = False,
    padding: int = 0,
) -> Case:
    """`device` is "gpu", or "cpu" for a model that stays on the CPU although there is a GPU.

    `script` may also be the source code of a model. `batched` says that the call returns one
    beam for each source. `padding` is how many PADs follow the longest source.
    """
    width = max(map(len, sources)) + padding
    rows = [[*source, *[PAD] * (width - len(source))] for source in sources]
    moved = ".to(gpu)" if device == "gpu" else ""
    model = script if isinstance(script, str) else f"ScriptedModel({script.arguments()})"
    kind = model.partition("(")[0]
    module = "tiny_transformer" if kind == "TinyTransformer" else "probes"
    variables = {
        "toy": f"{model}{moved}",
        "src": f"torch.tensor({rows}{f' * {copies}' * (copies > 1)}){moved}",
    }
    case = Case(
        source_code,
        variables,
        imports=(f"from nmtcourse.{module} import {kind}",),
        observe=USAGE | {"longest": "max((len(row[1]) for row in toy.asked), default=0)"},
        clues={"asked": "toy.asked", "src": "src"},
        ties=ties,
        gpu=bool(device),
        given={
            "max_len": max_len,
            "device": device,
            "batched": batched,
            "uses_defaults": uses_defaults,
        },
    )
    if ties not in HOSTILE_ORDERS:
        return case
    return _repeated(case, with_ties_in_order=_again(case, "first"))


def with_another_seed(case: Case | None) -> Case | None:
    return case and _repeated(case, with_another_seed=_again(case, case.ties, case.seed + 1))


def _repeated(case: Case, **clues: str) -> Case:
    """Clues that make the call again: once as it was, and then with one thing changed."""
    return replace(case, clues=case.clues | {"again": _again(case, case.ties)} | clues)


def _again(case: Case, ties: str, seed: int = 0) -> str:
    seeding = ", ".join(f"{seeder}({seed})" for seeder in _SEEDERS)
    ordered = f"__import__('nmtcourse.ties').ties.tie_order({ties!r})" if ties else ""
    return f"[{seeding}, {ordered}(lambda: {case.call})()][-1]"


def with_ties_in_order(case: Case) -> Case:
    """If ties come in a hostile order, also observe the call when they come first to last."""
    if case.ties not in HOSTILE_ORDERS:
        return case
    case = replace(case, imports=(*case.imports, "from nmtcourse.ties import tie_order"))
    return observing(case, with_ties_in_order=f"tie_order('first')(lambda: {case.call})()")


def observing(case: Case, **observations: str) -> Case:
    return replace(case, observe=case.observe | observations)


def stammering_model(draw: Draw, steps: int) -> str:
    """It starts in one of two ways, and then says one word over and over."""
    likely = draw.randint(55, 95) / 100
    first = f"{{(2,): {{4: {likely}, 5: {1 - likely:.2f}}}}}"
    rest = f"{{(2, start) + (4,) * n: {{4: 1.0}} for start in (4, 5) for n in range({steps})}}"
    return f"TableModel({first} | {rest}, vocab_size=6)"


def narrowly_won_model(draw: Draw, vocab_size: int) -> str:
    """One of the last tokens beats one of the first by a hair. Nudging by index reverses that."""
    early, late = draw.randint(4, 9), vocab_size - draw.randint(1, 9)
    return f"TableModel({{(2,): {{{early}: 0.4996, {late}: 0.5004}}}}, vocab_size={vocab_size})"
