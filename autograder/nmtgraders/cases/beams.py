"""Turn the scenarios into calls of `beam_search`, or of `batched_beam_search`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from nmtcourse.scripts import Script
from nmtcourse.tokens import EOS, SOS
from nmtkit.checks import Case, Draw, Family, call

from . import scenarios
from .decoding import (
    HOSTILE_ORDERS,
    decoder_case,
    draw_source,
    narrowly_won_model,
    observing,
    stammering_model,
)
from .real_model import real_model_cases
from .searching import Search

Scenario = Callable[[Draw], Search | None]


def _has_default_settings(search: Search) -> bool:
    return (search.beam_size, search.max_len, search.alpha) == (3, 20, 0.6)


class BeamCases:
    """In a batch, the scenario is one row among others that only have to be fair."""

    def __init__(self, function: str, batched: bool) -> None:
        self._function = function
        self._batched = batched
        self.one_step = self._family(scenarios.one_step, 3)
        self.beam_of_one = self._family(scenarios.beam_of_one, 3)
        self.reordered = self._family(scenarios.reordered, 5)
        self.set_aside = self._family(scenarios.set_aside, 10)
        self.cut_short = self._family(scenarios.cut_short, 4)
        self.large_logits = self._family(scenarios.large_logits, 2)
        self.long = Family("long", self._long, 2)
        self.distant_near_tie = Family("distant_near_tie", self._distant_near_tie, 1)
        self.wide = self._family(scenarios.wider_than_the_vocabulary, 4)
        self.reserved_tokens = self._family(scenarios.reserved_tokens, 3)
        self.gnmt_penalty = self._family(scenarios.gnmt_penalty, 4)
        self.power_penalty = self._family(scenarios.power_penalty, 4)
        self.counted_length = self._family(scenarios.counted_length, 4)
        self.late_bloomer = self._family(scenarios.late_bloomer, 6)
        self.defaults = self._family(scenarios.defaults, 2)
        self.improbable = self._family(scenarios.improbable, 1)
        self.tie_inside = self._family(scenarios.tie_inside_the_beam, 3, ties=["first"])
        self.tie_as_numbers = self._family(scenarios.tie_between_two_digit_tokens, 2, ["first"])
        self.tie_at_the_edge = self._family(scenarios.tie_at_the_edge, 4, ties=["first"])
        self.tie_between_parents = self._family(scenarios.tie_between_parents, 6, ties=["first"])
        self.tie_in_the_ranking = self._family(scenarios.tie_in_the_ranking, 5, ties=["first"])
        self.tie_with_eos = self._family(scenarios.tie_with_eos, 2, ties=["first"])
        self.tie_with_the_finished = Family("tie_with_the_finished", self._late_tie, 1)
        self.hostile_ties = self._family(scenarios.any_tie, 10, ties=HOSTILE_ORDERS)
        self.tie_for_the_last_place = Family("tie_for_the_last_place", self._last_place, 2)
        self.near_ties = self._family(scenarios.near_tie, 6)
        self.on_a_device = self._family(scenarios.everyday, 3, devices=["gpu", "gpu", "cpu"])
        self.real_model = real_model_cases(function, rows=2 if batched else 1, beam_size=2)
        beams = "result" if batched else "[result]"
        self.side_roads_on_a_device = self._family(
            scenarios.side_roads,
            3,
            ties=["first"],
            devices=["gpu"],
            log_probs=f"[sorted(float(h[1]) for h in beam) for beam in {beams}]",
        )

    def _family(
        self,
        scenario: Scenario,
        count: int,
        ties: Sequence[str] = ("",),
        devices: Sequence[str] = ("",),
        **observations: str,
    ) -> Family:
        def make(draw: Draw) -> Case | None:
            search = scenario(draw)
            rows = self._rows(draw, search) if search and search.is_fair() else None
            if not rows:
                return None
            sources = [row.source for row in rows]
            source_code, first = self._call(draw, rows[0]), rows[0]
            order, device = draw.in_turn(*ties), draw.in_turn(*devices)
            assert isinstance(first.script, Script)
            case = decoder_case(
                source_code,
                first.script,
                sources,
                first.max_len,
                order,
                device,
                batched=self._batched,
                uses_defaults=_has_default_settings(first),
            )
            return observing(case, **observations)

        return Family(scenario.__name__, make, count)

    def _long(self, draw: Draw) -> Case:
        beam_size, max_len = draw.in_turn((1, 104), (2, 8))
        return self._by_table(stammering_model(draw, max_len), beam_size, max_len)

    def _distant_near_tie(self, draw: Draw) -> Case:
        # No larger: a right solution may compare every score with every other.
        return self._by_table(narrowly_won_model(draw, 2000), beam_size=1, max_len=1)

    def _late_tie(self, draw: Draw) -> Case:
        """Two have finished when a third, which ties with the second, turns out the lower list.

        Chance would take far too long to come up with this.
        """
        first, low, high, later = sorted(draw.sample(range(4, 12), 4))
        ends = draw.randint(36, 45) / 100
        rows = {
            (SOS,): {EOS: ends, first: round(1 - ends, 2)},
            (SOS, first): {low: 0.5, high: 0.5},
            (SOS, first, low): {later: 1.0},
            (SOS, first, low, later): {later: 1.0},
        }
        return self._by_table(f"TableModel({rows}, vocab_size=12)", 2, 5, ties="first")

    def _last_place(self, draw: Draw) -> Case:
        """Every place but the last is clearly won, and four tokens tie for that one."""
        leaders = draw.in_turn([0.35, 0.25], [0.25, 0.2, 0.15])
        shares = [*leaders, 0.1, 0.1, 0.1, 0.1]
        row = dict(zip(draw.sample(range(4, 14), len(shares)), shares, strict=True))
        model = f"TableModel({ {(SOS,): row} }, vocab_size=14)"
        return self._by_table(model, len(leaders) + 1, max_len=1, ties="last")

    def _by_table(self, model: str, beam_size: int, max_len: int, ties: str = "") -> Case:
        options = {"beam_size": beam_size, "max_len": max_len, "alpha": 0.0}
        return decoder_case(
            call(self._function, "toy", "src", **options),
            model,
            [(4, EOS)],
            max_len,
            ties,
            batched=self._batched,
        )

    def _rows(self, draw: Draw, search: Search) -> list[Search] | None:
        if not self._batched:
            return [search]
        others = (replace(search, source=draw_source(draw, search.script)) for _ in range(12))
        fair = (other for other in others if other.source != search.source and other.is_fair())
        rows = [row for row, _ in zip(fair, range(draw.in_turn(1, 2, 1)), strict=False)]
        rows.insert(draw.randint(0, len(rows)), search)
        return rows if len(rows) > 1 else None

    def _call(self, draw: Draw, search: Search) -> str:
        options = {"beam_size": search.beam_size, "max_len": search.max_len, "alpha": search.alpha}
        if _has_default_settings(search):
            return call(self._function, "toy", "src")
        if draw.number % 4 == 3:
            return call(
                self._function, "toy", "src", *map(repr, [*options.values(), search.penalty])
            )
        penalty = {"penalty": search.penalty} if search.alpha else {}
        return call(self._function, "toy", "src", **options, **penalty)
