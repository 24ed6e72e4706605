"""The checks of a beam search, shared by the assignments that ask for one."""

import re

from nmtcourse.tokens import EOS, Hypothesis
from nmtkit.checks import Family, Run, Sign, Student, difference, points

from . import paths, rules, signs
from .cases.beams import BeamCases


def first_lost_hypothesis(run: Run) -> str | None:
    """The first step at which the model was asked about other hypotheses than the live ones.

    Extra rows prove nothing, since dummy rows are allowed, and nor does stopping early.
    """
    asked = set(run.seen("asked"))
    live = run.due("asked")
    for source, prefix in sorted(live, key=lambda row: len(row[1])):
        instead = {p for s, p in asked if s == source and len(p) == len(prefix) and EOS not in p}
        if instead and prefix not in instead and len(prefix) > 1:
            sentence = f" of the source {list(source)}" * (len({s for s, _ in live}) > 1)
            return (
                f"The search{sentence} first goes wrong after step {len(prefix) - 1}. "
                f"{list(prefix)} should be live then, but you never gave it to the model. "
                f"You gave the model these: {[list(p) for p in sorted(instead)]}."
            )
    return None


def first_wrong_field(run: Run) -> str | None:
    """Where the results differ, with a hypothesis's fields by name."""
    found = difference(run.got.value, run.want.value) or ""
    depth = 2 if run.given("batched") else 1
    place = rf"^(result(?:\[\d+\]){{{depth}}})\[([012])\]"
    return re.sub(place, lambda match: f"{match[1]}.{Hypothesis._fields[int(match[2])]}", found)


def agrees(
    student: Student, *families: Family, rule: Sign = paths.searches_rightly, **mistakes: Sign
) -> None:
    """`rule` says whether a wrong run got the subject of this check right."""
    student.agrees_with_reference(
        *families,
        explain=lambda run: first_lost_hypothesis(run) or first_wrong_field(run),
        signs=mistakes,
        follows_rule=rule,
    )


class SearchChecks:
    """A subclass names its cases, and marks the graded function."""

    cases: BeamCases

    @points(4)
    def test_first_step(self, student: Student) -> None:
        """Step 1 extends [SOS] by the beam_size most likely tokens, with their log_softmax."""
        mistakes = {"starts_from_equal_copies": signs.returns_copies, **signs.WRONG_INPUTS}
        agrees(student, self.cases.one_step, rule=paths.keeps_the_right_hypotheses, **mistakes)

    @points(4)
    def test_beam_of_one_is_greedy(self, student: Student) -> None:
        """With beam_size=1, the tokens are those of greedy decoding, and log_prob is their sum."""
        agrees(student, self.cases.beam_of_one)

    @points(6)
    def test_keeps_the_best_of_all_children(self, student: Student) -> None:
        """Each step keeps the best beam_size of all candidates, each with its parent's state."""
        agrees(
            student,
            self.cases.reordered,
            **signs.WRONG_INPUTS,
            **signs.WRONG_INDICES,
            greedy_by_another_name=signs.follows_one_path,
            not_step_by_step=signs.goes_back_to_shorter_prefixes,
            **signs.MIXED_ROWS,
        )

    @points(6)
    def test_finished_are_set_aside(self, student: Student) -> None:
        """Kept candidates that end in EOS leave the beam. The next step keeps beam_size again."""
        agrees(student, self.cases.set_aside, **signs.MIXED_ROWS)

    @points(3)
    def test_live_and_finished_are_pooled(self, student: Student) -> None:
        """After max_len steps, the live hypotheses are ranked together with the finished ones."""
        agrees(student, self.cases.cut_short, self.cases.long, rule=paths.ranks_rightly)

    @points(2)
    def test_no_token_is_forbidden(self, student: Student) -> None:
        """The model may produce PAD, UNK or SOS, and they stay in the result."""
        agrees(student, self.cases.reserved_tokens)

    @points(3)
    def test_beam_wider_than_the_vocabulary(self, student: Student) -> None:
        """beam_size may be larger than the vocabulary. With fewer candidates, all are kept."""
        agrees(student, self.cases.wide, more_than_the_vocabulary=signs.asks_topk_for_too_many)

    @points(3)
    def test_ranks_with_the_gnmt_penalty(self, student: Student) -> None:
        """With penalty="gnmt", the final ranking is by log_prob / ((5 + length) / 6) ** alpha."""
        agrees(student, self.cases.gnmt_penalty, rule=paths.ranks_rightly)

    @points(3)
    def test_ranks_with_the_power_penalty(self, student: Student) -> None:
        """With penalty="power", the final ranking is by log_prob / length ** alpha."""
        agrees(student, self.cases.power_penalty, rule=paths.ranks_rightly)

    @points(2)
    def test_length_counts_every_token(self, student: Student) -> None:
        """The length in the penalty is len(tokens): it counts SOS, and EOS if there is one."""
        agrees(student, self.cases.counted_length, rule=paths.ranks_rightly)

    @points(2)
    def test_penalty_can_promote_a_latecomer(self, student: Student) -> None:
        """The search goes on while the penalty could still put a live hypothesis ahead."""
        agrees(student, self.cases.late_bloomer, rule=paths.ranks_rightly)

    @points(2)
    def test_defaults(self, student: Student) -> None:
        """The defaults are beam_size=3, max_len=20, alpha=0.6 and penalty="gnmt"."""
        agrees(student, self.cases.defaults)

    @points(1)
    def test_improbable_hypotheses(self, student: Student) -> None:
        """It works with very large or very small logits, and with very unlikely tokens."""
        agrees(student, self.cases.improbable, self.cases.large_logits)

    @points(2)
    def test_ties_inside_the_beam(self, student: Student) -> None:
        """Among exactly equal scores, the lower token list comes first."""
        agrees(
            student,
            self.cases.tie_inside,
            self.cases.tie_as_numbers,
            rule=paths.ranks_rightly,
            a_tie_compares_states=signs.compares_states,
        )

    @points(2)
    def test_ties_at_the_edge(self, student: Student) -> None:
        """If only some of the equal candidates fit in the beam, the lower token lists are kept."""
        agrees(
            student, self.cases.tie_at_the_edge, self.cases.tie_with_eos, rule=paths.ranks_rightly
        )

    @points(3)
    def test_ties_between_parents(self, student: Student) -> None:
        """If children of different parents tie, the lower whole token list wins."""
        agrees(student, self.cases.tie_between_parents, rule=paths.ranks_rightly)

    @points(3)
    def test_ties_in_the_final_ranking(self, student: Student) -> None:
        """In the final ranking, the lower token list wins a tie, even if it is longer."""
        agrees(
            student,
            self.cases.tie_in_the_ranking,
            self.cases.tie_with_the_finished,
            rule=paths.ranks_rightly,
        )

    @points(3)
    def test_ties_do_not_depend_on_topk(self, student: Student) -> None:
        """The result does not depend on the order in which topk or an unstable sort gives ties."""
        families = self.cases.hostile_ties, self.cases.tie_for_the_last_place
        agrees(
            student,
            *families,
            rule=paths.ranks_rightly,
            leaves_ties_to_topk=signs.depends_on_the_order_of_ties,
        )

    @points(1)
    def test_close_is_not_tied(self, student: Student) -> None:
        """Scores that are close but not equal are not a tie. The higher one wins."""
        agrees(student, self.cases.near_ties, self.cases.distant_near_tie, rule=paths.ranks_rightly)

    @points(4)
    def test_searches_on_the_models_device(self, student: Student) -> None:
        """It works when the model and src are on a GPU, and when they are on the CPU."""
        agrees(
            student,
            self.cases.on_a_device,
            tokens_on_the_cpu=signs.feeds_from_the_cpu,
            totals_on_the_cpu=signs.mixes_devices,
        )
        student.agrees_with_reference(self.cases.side_roads_on_a_device, on=["log_probs"])

    @points(3)
    def test_searches_in_evaluation_mode(self, student: Student) -> None:
        """The model is put in evaluation mode."""
        student.always(rules.in_evaluation_mode)

    @points(3)
    def test_searches_without_autograd(self, student: Student) -> None:
        """Autograd is off while the model runs."""
        student.always(rules.with_autograd_off)

    @points(3)
    def test_encodes_once(self, student: Student) -> None:
        """The source is encoded once."""
        student.always(rules.encodes_once)

    @points(2)
    def test_search_changes_nothing(self, student: Student) -> None:
        """src and the model's weights do not change."""
        student.leaves_arguments_unchanged()

    @points(2)
    def test_searches_with_a_real_transformer(self, student: Student) -> None:
        """It works with a real Transformer, which has dropout, and with padding in src."""
        student.agrees_with_reference(
            self.cases.real_model,
            on=["decoded"],
            explain=first_lost_hypothesis,
            signs=signs.WRONG_INPUTS | signs.WRONG_INDICES | signs.MIXED_ROWS,
            follows_rule=paths.searches_rightly,
        )
