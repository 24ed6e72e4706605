from collections.abc import Callable
from typing import Any

from nmtcourse.scripts import Script
from nmtcourse.tokens import EOS, PAD, SOS, UNK
from nmtkit.checks import Case, Draw, call, family

from .decoding import (
    HOSTILE_ORDERS,
    decoder_case,
    draw_script,
    draw_source,
    narrowly_won_model,
    stammering_model,
    with_another_seed,
)
from .real_model import real_model_cases
from .searching import MARGIN, Search

# Other cases are won by more than this, so that a tolerance costs only the check on near ties.
_NEAR_TIE = 0.02

real_model = real_model_cases("greedy_decode", rows=2)


def _trim(tokens: list[int]) -> Case:
    return Case("trim_at_eos(tokens)", {"tokens": str(tokens)})


@family(4)
def one_eos(draw: Draw) -> Case:
    before, after = draw.in_turn((2, 2), (3, 0), (1, 1), (4, 3))
    return _trim([SOS, *draw.ids(before), EOS, *draw.ids(after)])


@family(4)
def several_eos(draw: Draw) -> Case:
    start = draw.in_turn([SOS, *draw.ids(2)], [], draw.ids(1), [SOS])
    return _trim([*start, EOS, *draw.ids(draw.randint(0, 2)), EOS, *draw.ids(draw.number % 2)])


@family(5)
def no_eos(draw: Draw) -> Case:
    reserved = [*draw.sample([PAD, UNK, SOS], 3), *draw.ids(1), PAD]
    contrast = [*reserved, EOS, *draw.ids(1)]
    return _trim(draw.in_turn([SOS, *draw.ids(3)], [], draw.ids(1), reserved, contrast))


def _row(
    draw: Draw, script: Script, max_len: int, fits: Callable[[Search], bool], margin: float
) -> Search | None:
    """Greedy decoding is a beam of one."""
    for _ in range(10):
        search = Search(script, draw_source(draw, script), 1, max_len)
        if fits(search) and search.is_fair(margin):
            return search
    return None


def _case(
    draw: Draw,
    script: Script,
    max_len: int,
    *rows: Callable[[Search], bool],
    margin: float = _NEAR_TIE,
    **setting: Any,
) -> Case | None:
    """One row for each condition. A `max_len` of 20 is left to the default."""
    searches = [_row(draw, script, max_len, fits, margin) for fits in rows]
    sources = [search.source for search in searches if search]
    if len(sources) < len(rows):
        return None
    limit = {} if max_len == 20 else {"max_len": max_len}
    return decoder_case(
        call("greedy_decode", "toy", "src", **limit), script, sources, max_len, **setting
    )


def _ends_at(*steps: int) -> Callable[[Search], bool]:
    return lambda search: search.results[0][-1] == EOS and len(search.steps) in steps


def _never_ends(search: Search) -> bool:
    return search.results[0][-1] != EOS


@family(4)
def one_sentence(draw: Draw) -> Case | None:
    return with_another_seed(_case(draw, draw_script(draw), 8, _ends_at(draw.in_turn(3, 4, 1, 5))))


@family(5)
def rows_ending_apart(draw: Draw) -> Case | None:
    ends = draw.in_turn((2, 4), (4, 1, 3), (1, 5, 2, 2), (3, 3), (5, 2, 3))
    return _case(draw, draw_script(draw), 8, *map(_ends_at, ends))


@family(5)
def cut_short(draw: Draw) -> Case | None:
    max_len = draw.in_turn(3, 1, 4, 2, 26)
    rows = draw.in_turn(
        [_never_ends],
        [_never_ends, _ends_at(1)],
        [_ends_at(4), _never_ends, _ends_at(2)],
        [_ends_at(2)],
        [_never_ends],
    )
    return _case(draw, draw_script(draw, eos_bias=-9.0 * (max_len > 9)), max_len, *rows)


@family(2)
def default_limit(draw: Draw) -> Case | None:
    return _case(draw, draw_script(draw, eos_bias=-9.0), 20, _never_ends)


@family(9)
def reserved_tokens(draw: Draw) -> Case | None:
    token, last = draw.in_turn(PAD, UNK, SOS), draw.number >= 6

    def produces_it(search: Search) -> bool:
        generated = search.results[0][1:]
        return generated[-1] == token if last else token in generated[:-1]

    script = draw_script(draw, specials=True)
    company = [_ends_at(2, 3)] * (draw.number >= 3)
    return _case(draw, script, 4, produces_it, *company)


def _tied(draw: Draw, order: str) -> Case | None:
    with_eos = draw.number % 3 == 2

    def has_tie(search: Search) -> bool:
        tied = [step[0] for step in search.steps if step[0].terms == step[1].terms]
        return any((path.tokens[-1] == EOS) == with_eos for path in tied)

    script = draw_script(draw, draw.in_turn(7, 24, 8), ties=True)
    return _case(draw, script, 5, *[has_tie] * draw.in_turn(1, 2), ties=order)


@family(3)
def ties(draw: Draw) -> Case | None:
    return _tied(draw, "first")


@family(6)
def hostile_ties(draw: Draw) -> Case | None:
    return _tied(draw, HOSTILE_ORDERS[draw.number // 2])


@family(2)
def ties_among_reserved_tokens(draw: Draw) -> Case:
    lower = draw.in_turn(UNK, PAD)
    model = f"TableModel({{(2,): {{{lower}: 0.5, {EOS}: 0.5}}}}, vocab_size={draw.randint(5, 30)})"
    return decoder_case("greedy_decode(toy, src)", model, [(4, EOS)], 20, ties="first")


@family(1)
def distant_near_tie(draw: Draw) -> Case:
    model = narrowly_won_model(draw, 33_000)  # More than 16-bit ids can hold, too.
    return decoder_case("greedy_decode(toy, src, max_len=1)", model, [(4, EOS)], 1)


@family(4)
def large(draw: Draw) -> Case | None:
    if draw.number == 0:
        source_code = "greedy_decode(toy, src, max_len=130)"
        return decoder_case(source_code, stammering_model(draw, 104), [(4, EOS)], 130)
    script = draw_script(draw, shift=draw.in_turn(0.0, 0.0, 200.0, -200.0))
    return _case(draw, script, 5, _ends_at(2), _ends_at(3), copies=draw.in_turn(1, 130, 1, 1))


@family(6)
def near_ties(draw: Draw) -> Case | None:
    def higher_id_just_wins(search: Search) -> bool:
        best, second = search.steps[0][:2]
        return best.log_prob - second.log_prob < 0.002 and best.tokens > second.tokens

    return _case(draw, draw_script(draw, spread=0.05), 2, higher_id_just_wins, margin=MARGIN)


@family(4)
def on_a_device(draw: Draw) -> Case | None:
    rows = draw.in_turn([_ends_at(3), _ends_at(1)], [_ends_at(2)], [_ends_at(2, 3, 4)] * 3)
    device = draw.in_turn("gpu", "gpu", "gpu", "cpu")
    return _case(draw, draw_script(draw), 6, *rows, device=device)
