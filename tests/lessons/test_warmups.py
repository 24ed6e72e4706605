"""A warm-up's checks pass its solution, and catch the mistake that it is there to prevent."""

import pytest

from handout_support import COURSE, TEMPLATE
from nmtcourse.checking.exercise import run_public_checks

MISTAKES = [
    ("padding", "fit_row", "tokens[-length:]", "tokens[:length]"),
    ("training", "update_once", "optimizer.zero_grad()", "pass"),
    ("training", "update_once", "max_grad_norm is not None", "False"),
    ("training", "loss_per_token", "(batch.tgt_out != PAD).sum()", "batch.tgt_out.numel()"),
    ("greedy", "greedy_step", "logits, state = model", "logits, _ = model"),
    ("greedy", "greedy_step", "argmax(dim=-1)", "topk(1).indices[:, 0]"),
    ("greedy", "update_ended", "ended | (tokens == EOS)", "tokens == EOS"),
    ("beam_search", "beam_step", "(-candidate[1], candidate[0])", "-candidate[1]"),
    ("beam_search", "step_children", "select(parents)", "select(sorted(parents))"),
    ("beam_search", "step_children", "logits.log_softmax(dim=-1)", "logits.softmax(dim=-1)"),
    ("beam_search", "rank_pool", "(-found.score, found.tokens)", "-found.score"),
    ("bleu", "corpus_counts", "(hypothesis, own, n)", "(hypothesis, own[:1], n)"),
    ("bleu", "mean_precision", "math.prod(p**weight", "sum(p * weight"),
    ("experiments", "topk_per_row", ".any(dim=1)", ".any(dim=1) | True"),
    ("experiments", "topk_per_row", ".any(dim=1)", ".any(dim=1) & False"),
    ("experiments", "keep_per_sentence", "-each[2], each[1])", "-each[2], each[3])"),
    ("transformer", "causal_mask", ".tril(earlier)", ".tril()"),
    ("transformer", "join_heads", ".transpose(1, 2).flatten(2)", ".reshape(1, 2, 4)"),
    ("transformer", "token_positions", "is_real.cumsum", "torch.ones_like(is_real).cumsum"),
]


@pytest.mark.parametrize(("assignment", "name", "right", "wrong"), MISTAKES)
def test_the_solution_passes_and_the_mistake_fails(assignment, name, right, wrong):
    solution = COURSE.assignment(assignment).warmups.read_text(encoding="utf-8")
    checks = TEMPLATE / "tests" / assignment / "warmups" / f"{name}.py"

    def failures(source):
        functions = {"__name__": "__main__"}
        exec(source, functions)
        return run_public_checks({checks.name: checks.read_bytes()}, functions)

    assert failures(solution) == []
    assert failures(solution.replace(right, wrong)) != []
