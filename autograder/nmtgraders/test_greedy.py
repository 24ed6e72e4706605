from contextlib import suppress

from nmtcourse.tokens import EOS, SOS
from nmtkit.checks import Family, Mismatch, Run, Sign, Student, points

from . import paths, rules, signs
from .cases import greedy as cases


def ends_with_the_right_tokens(run: Run) -> bool:
    with suppress(TypeError, LookupError):  # The result may be junk.
        return all(row[-1] == EOS for row in run.answer) and paths.has_the_right_rows(run)
    return False


def one_step_per_position(run: Run) -> Mismatch | None:
    steps, positions, limit = rules.steps(run), run.seen("longest"), max(map(len, run.answer)) - 1
    if steps <= limit:
        return None
    # Wrong tokens take another number of steps, and have cost points already.
    is_right = ends_with_the_right_tokens(run)
    if rules.repeats_positions(run) or (is_right and steps > positions > 1):
        return rules.too_many_steps(run, limit, ", more than one for each position")
    if is_right and steps == positions:
        return rules.too_many_steps(run, limit, ", some of them after every row had ended")
    return None


def first_wrong_token(run: Run) -> str | None:
    rows = zip(run.result, run.answer, strict=False)
    for number, (got, want) in enumerate(rows):
        for step, (token, right) in enumerate(zip(got, want, strict=False)):
            if token != right:
                where = f"Row {number} first goes wrong at step {step}, after {want[:step]}"
                return f"{where}. It has {token}, and should have {right}." if step else None
    return None


def agrees(student: Student, *families: Family, **mistakes: Sign) -> None:
    mistakes["rows_out_of_order"] = signs.has_rows_out_of_order
    student.agrees_with_reference(
        *families, explain=first_wrong_token, signs=mistakes, follows_rule=paths.decodes_greedily
    )


@points("trim_at_eos", 6)
def test_trims_after_eos(student: Student) -> None:
    """The result is the list up to and including EOS."""
    student.agrees_with_reference(cases.one_eos)
    assert student.trim_at_eos([SOS, 5, EOS, 6]) == [SOS, 5, EOS]


@points("trim_at_eos", 3)
def test_trims_at_the_first_eos(student: Student) -> None:
    """The list ends at its first EOS, even if that is at position 0."""
    student.agrees_with_reference(cases.several_eos)
    assert student.trim_at_eos([5, EOS, 6, EOS]) == [5, EOS]


@points("trim_at_eos", 4)
def test_trims_at_nothing_else(student: Student) -> None:
    """Only EOS ends the list. With no EOS, the whole list is kept."""
    student.agrees_with_reference(cases.no_eos)


@points("trim_at_eos", 2)
def test_leaves_tokens_unchanged(student: Student) -> None:
    """The list that it is given does not change."""
    student.leaves_arguments_unchanged()


@points("greedy_decode", 12)
def test_takes_the_likeliest_token(student: Student) -> None:
    """A result starts with SOS, takes the most likely token at each step, and ends at EOS."""
    agrees(
        student, cases.one_sentence, samples_a_token=signs.depends_on_chance, **signs.WRONG_INPUTS
    )


@points("greedy_decode", 12)
def test_rows_end_on_their_own(student: Student) -> None:
    """Each row ends at its own first EOS, even if the other rows go on."""
    agrees(
        student,
        cases.rows_ending_apart,
        works_for_one_row_only=signs.takes_many_values_for_one,
        **signs.WRONG_INPUTS,
    )


@points("greedy_decode", 9)
def test_stops_at_max_len(student: Student) -> None:
    """At most max_len tokens follow SOS. EOS counts, and is not added at the limit."""
    agrees(student, cases.cut_short)


@points("greedy_decode", 2)
def test_max_len_defaults_to_twenty(student: Student) -> None:
    """max_len is 20 unless it is given."""
    agrees(student, cases.default_limit)


@points("greedy_decode", 3)
def test_any_size(student: Student) -> None:
    """It works for any number of rows and steps, any vocabulary, and logits of any size."""
    agrees(student, cases.large)


@points("greedy_decode", 6)
def test_no_token_is_forbidden(student: Student) -> None:
    """The model may produce PAD, UNK or SOS, and they stay in the result."""
    agrees(student, cases.reserved_tokens)


@points("greedy_decode", 6)
def test_ties_go_to_the_lower_token(student: Student) -> None:
    """Among tokens with exactly equal logits, the lowest id is taken."""
    agrees(student, cases.ties, cases.ties_among_reserved_tokens)


@points("greedy_decode", 6)
def test_ties_do_not_depend_on_topk(student: Student) -> None:
    """The result does not depend on the order in which topk or an unstable sort gives ties."""
    agrees(student, cases.hostile_ties, leaves_ties_to_topk=signs.depends_on_the_order_of_ties)


@points("greedy_decode", 3)
def test_close_is_not_tied(student: Student) -> None:
    """Logits that are close but not equal are not a tie. The higher one wins."""
    agrees(student, cases.near_ties, cases.distant_near_tie)


@points("greedy_decode", 6)
def test_decodes_on_the_models_device(student: Student) -> None:
    """It works when the model and src are on a GPU, and when they are on the CPU."""
    agrees(
        student,
        cases.on_a_device,
        tokens_on_the_cpu=signs.feeds_from_the_cpu,
        flags_on_the_cpu=signs.mixes_devices,
    )


@points("greedy_decode", 4)
def test_decodes_in_evaluation_mode(student: Student) -> None:
    """The model is put in evaluation mode."""
    student.always(rules.in_evaluation_mode)


@points("greedy_decode", 4)
def test_decodes_without_autograd(student: Student) -> None:
    """Autograd is off while the model runs."""
    student.always(rules.with_autograd_off)


@points("greedy_decode", 3)
def test_encodes_once(student: Student) -> None:
    """The source is encoded once."""
    student.always(rules.encodes_once)


@points("greedy_decode", 5)
def test_one_step_per_position(student: Student) -> None:
    """step is called once for each position. The calls stop when every row has ended."""
    student.always(one_step_per_position)


@points("greedy_decode", 2)
def test_decoding_changes_nothing(student: Student) -> None:
    """src and the model's weights do not change."""
    student.leaves_arguments_unchanged()


@points("greedy_decode", 2)
def test_decodes_with_a_real_transformer(student: Student) -> None:
    """It works with a real Transformer, which has dropout, and with padding in src."""
    student.agrees_with_reference(
        cases.real_model,
        on=["decoded"],
        signs={"rows_out_of_order": signs.has_rows_out_of_order, **signs.WRONG_INPUTS},
        follows_rule=paths.decodes_greedily,
    )
