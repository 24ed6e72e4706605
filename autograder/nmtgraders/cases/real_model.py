"""The decoders' cases on a real Transformer, with dropout and padded sources."""

from nmtcourse.tokens import EOS
from nmtkit.checks import Case, Draw, Family, call

from .decoding import decoder_case, draw_source, observing
from .searching import Search

# Wider than the usual margin, so that a tolerance costs only the check on near ties.
_MARGIN = 0.02
_MAX_LEN = 4
# What dropout does to a result depends on how the code is organised. This way it is one mistake.
_DECODED = "'a result made with dropout on' if toy.used_dropout() else result"


def real_model_cases(function: str, rows: int, beam_size: int = 0) -> Family:
    """One case, because a real model is slow. With no `beam_size`, the call is greedy's."""
    options = {"beam_size": beam_size, "alpha": 0.0} if beam_size else {}
    source_code = call(function, "toy", "src", max_len=_MAX_LEN, **options)

    def make(draw: Draw) -> Case | None:
        # It needs NumPy, which only the making of the answer key should wait for.
        from .transformer_script import TransformerScript

        script = TransformerScript(8, draw.new_seed())
        sources = [draw_source(draw, script) for _ in range(rows)]
        if len(set(map(len, sources))) < rows:
            return None
        searches = [Search(script, source, beam_size or 1, _MAX_LEN) for source in sources]
        if not _are_telling(searches):
            return None
        model = f"TinyTransformer(vocab_size={script.vocab_size}, seed={script.seed})"
        batched = bool(beam_size) and rows > 1
        case = decoder_case(source_code, model, sources, _MAX_LEN, batched=batched, padding=2)
        return observing(case, decoded=_DECODED)

    return Family("real_model", make, 1)


def _are_telling(searches: list[Search]) -> bool:
    """Every contest is clear, the rows differ, and some translations end while others go on."""
    if not all(search.is_fair(_MARGIN) for search in searches):
        return False
    results = [tokens for search in searches for tokens in search.results]
    return (
        len({tuple(search.results) for search in searches}) == len(searches)
        and {tokens[-1] == EOS for tokens in results} == {True, False}
        and max(len(set(tokens)) for tokens in results) > 2
        and (searches[0].beam_size == 1 or _changes_places(searches[0]))
    )


def _changes_places(search: Search) -> bool:
    """A live hypothesis is not in its parent's place, so that its state has to follow it."""
    kept = (enumerate(step[: search.beam_size]) for step in search.steps[1:-1])
    return any(path.place != n and path.tokens[-1] != EOS for step in kept for n, path in step)
