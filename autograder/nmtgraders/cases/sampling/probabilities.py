from collections.abc import Callable

from msgspec.structs import replace

from nmtcourse.checking.values import to_plain
from nmtkit.checks import Case, Draw, call, family

from ..decoding import HOSTILE_ORDERS, with_ties_in_order
from .settings import Settings

Row = list[float]


def _row(draw: Draw, size: int, scale: float = 1, shift: float = 0) -> Row:
    """Different logits. Eighths are exact in float32, even beside a large shift."""
    return [shift + scale * step / 8 for step in draw.sample(range(-12, 13), size)]


def _rows(draw: Draw, count: int = 0, size: int = 0) -> list[Row]:
    """The rows have different levels, so that one threshold cannot serve them all."""
    size = size or draw.randint(5, 7)
    shifts = draw.sample(range(-2, 3), count or draw.in_turn(1, 2, 3))
    return [_row(draw, size, shift=shift) for shift in shifts]


def _case(rows: list[Row], settings: Settings, ties: str = "", device: str = "") -> Case | None:
    if not all(settings.is_fair(row, bool(ties)) for row in rows):
        return None
    removed = [sorted(set(range(len(row))) - set(settings.kept(row))) for row in rows]
    case = Case(
        call("next_token_probs", "logits", **settings.options),
        {"logits": f"torch.tensor({rows}){'.to(gpu)' * (device == 'gpu')}"},
        ties=ties,
        gpu=bool(device),
        given={"removed": to_plain(removed), "device": device},
    )
    return with_ties_in_order(case)


def _cut(rows: list[Row], settings: Settings, fits: Callable[[list[int]], bool]) -> Case | None:
    """`fits` gets the number of tokens that each row keeps."""
    return _case(rows, settings) if fits([len(settings.kept(row)) for row in rows]) else None


def _share(draw: Draw) -> float:
    return draw.randint(55, 92) / 100


@family(4)
def plain_logits(draw: Draw) -> Case | None:
    case = _case(_rows(draw), Settings())
    written_out = "next_token_probs(logits, 1.0, None, None)"
    return replace(case, call=written_out) if case and draw.number == 3 else case


@family(4)
def temperatures(draw: Draw) -> Case | None:
    return _case(_rows(draw), Settings(draw.in_turn(0.5, 2.0, 0.7, 1.3)))


@family(4)
def top_k(draw: Draw) -> Case | None:
    return _case(_rows(draw), Settings(top_k=draw.in_turn(2, 3, 4, 1)))


@family(3)
def large_top_k(draw: Draw) -> Case | None:
    return _case(_rows(draw, size=5), Settings(top_k=draw.in_turn(6, 50, 5)))


@family(5)
def top_p(draw: Draw) -> Case | None:
    """In a batch, the rows keep different numbers of tokens."""
    settings = Settings(top_p=_share(draw))
    return _cut(
        _rows(draw, size=7),
        settings,
        lambda kept: len(set(kept)) == len(kept) and min(kept) > 1 and max(kept) < 7,
    )


@family(4)
def top_p_at_the_ends(draw: Draw) -> Case | None:
    share, count = draw.in_turn((0.2, 1), (0.01, 1), (0.3, 1), (0.995, 5))
    return _cut(_rows(draw, size=5), Settings(top_p=share), lambda kept: set(kept) == {count})


@family(3)
def top_p_of_one(draw: Draw) -> Case | None:
    """So many rows that some add up to just under 1, in any arithmetic."""
    rows = [_row(draw, 7, scale=draw.in_turn(1, 3, 2)) for _ in range(12)]
    return _case(rows, Settings(top_k=draw.in_turn(None, None, 6), top_p=1.0))


@family(5)
def top_k_then_top_p(draw: Draw) -> Case | None:
    """With a small share, the order of the two shows even if the tokens are ranked wrongly."""
    share = 0.3 if draw.number == 4 else _share(draw)
    rows, settings = _rows(draw, size=7), Settings(1.0, draw.in_turn(3, 4, 4, 2, 4), share)
    alone = min(len(Settings(top_p=settings.top_p).kept(rows[0])), settings.top_k or 0)
    # In one case top_p removes nothing, so only top_k shows.
    return _cut(rows, settings, lambda kept: (kept[0] < alone) == (draw.number != 3))


@family(4)
def temperature_then_top_p(draw: Draw) -> Case | None:
    rows = _rows(draw, size=7)
    settings = Settings(draw.in_turn(0.5, 2.0), draw.in_turn(None, None, 6, 5), _share(draw))
    unscaled = len(settings._replace(temperature=1.0).kept(rows[0]))
    return _cut(rows, settings, lambda kept: 1 < kept[0] != unscaled)


def _tied(draw: Draw, order: str) -> Case | None:
    rows = [[draw.randint(0, 2) * 0.75 for _ in range(7)] for _ in range(2)]
    settings = draw.in_turn(Settings(top_k=draw.randint(2, 4)), Settings(top_p=_share(draw)))
    is_tied = all(settings.gap_at_the_cut(row) == 0 for row in rows)
    return _case(rows, settings, ties=order) if is_tied else None


@family(4)
def ties(draw: Draw) -> Case | None:
    return _tied(draw, "first")


@family(6)
def hostile_ties(draw: Draw) -> Case | None:
    return _tied(draw, HOSTILE_ORDERS[draw.number // 2])


@family(4)
def close_calls(draw: Draw) -> Case | None:
    """A much higher id wins by a hair, or a total is just above or below top_p."""
    row = _row(draw, 6)
    if draw.number < 2:
        gap, rival = draw.in_turn(1, 2500), sorted(row)[-2] + 0.002
        case = _case([[*row, *[-4.0] * gap, rival]], Settings(top_k=2))
        logits = f"torch.tensor([{row} + [-4.0] * {gap} + [{rival}]])"
        return case and replace(case, variables={"logits": logits})
    total = sum(sorted(Settings().probabilities(row))[-2:])
    return _case([row], Settings(top_p=round(total + draw.in_turn(0.002, -0.002), 4)))


@family(6)
def extreme_logits(draw: Draw) -> Case | None:
    """Each temperature is a power of 2, so dividing by it is exact."""
    scale, shifts, settings = draw.in_turn(
        (1, (990, -990), Settings()),
        (1, (-990, 990), Settings(top_k=3)),
        (1, (-990, 0), Settings(top_p=_share(draw))),
        (1 / 128, (3.5, -3.5), Settings(1 / 256)),
        (256, (-240_000, 0), Settings(256.0, 3)),
        (600, (0, 0), Settings(top_k=4, top_p=0.9)),
    )
    return _case([_row(draw, 5, scale, shift) for shift in shifts], settings)


@family(4)
def other_sizes(draw: Draw) -> Case | None:
    if draw.number == 0:
        return _case(_rows(draw, 2, 1), Settings(0.5, 1, 0.5))
    row = [step / 256 for step in draw.sample(range(200), 120)]
    settings = draw.in_turn(None, Settings(), Settings(top_k=110), Settings(top_p=0.9))
    return _case([row], settings)


@family(5)
def bad_temperatures(draw: Draw) -> Case | None:
    """The last one is allowed, so that always raising the error earns nothing."""
    settings = draw.in_turn(
        Settings(0.0), Settings(-1.0), Settings(0.0, 1), Settings(-0.01, None, 0.9), Settings()
    )
    case = _case(_rows(draw), Settings())
    if case and settings.temperature <= 0:
        source = call("next_token_probs", "logits", **settings.options)
        return replace(case, call=source, raises="ValueError")
    return case


@family(4)
def on_a_device(draw: Draw) -> Case | None:
    settings = draw.in_turn(Settings(0.5), Settings(top_k=3), *[Settings(top_p=0.8)] * 2)
    return _case(_rows(draw, 2), settings, device=draw.in_turn("gpu", "gpu", "gpu", "cpu"))
