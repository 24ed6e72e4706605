import math

from pytest import approx

from nmtkit.checks import Student, points, ruled_out, tensor, tolerance

from .cases.transformer import functions, layers, model, signs

without_shortcuts = ruled_out(
    "torch.nn.RMSNorm.forward",
    "torch.nn.MultiheadAttention.forward",
    "torch.nn.functional.multi_head_attention_forward",
    *(f"{owner}.rms_norm" for owner in ("torch.nn.functional", "torch", "torch.ops.aten")),
    *(
        f"{owner}.scaled_dot_product_attention"
        for owner in ("torch.nn.functional", "torch._C._nn", "torch.ops.aten")
    ),
    "transformers",
)


@points("attend", 5)
@without_shortcuts
def test_weighted_sum_of_values(student: Student) -> None:
    """A query's result is the sum of the values, weighted by softmax(query . key / sqrt(E))."""
    student.agrees_with_reference(functions.open_heads)
    # E is 4, so the scores are 0 and log(3), and the weights are a quarter and three quarters.
    queries = tensor([[[[2.0, 0.0, 0.0, 0.0]]]])
    keys = tensor([[[[0.0, 1.0, 0.0, 0.0], [math.log(3), 0.0, 0.0, 0.0]]]])
    values = tensor([[[[4.0, 0.0, 8.0, 0.0], [0.0, 4.0, 8.0, 0.0]]]])
    read = student.attend(queries, keys, values, tensor([[[True, True]]]))
    assert read.tolist() == [[[approx([1, 3, 8, 0], abs=1e-5)]]]


@points("attend", 4)
def test_reads_only_true_positions(student: Student) -> None:
    """Each query reads only where its own row of the mask is True. All heads use that mask."""
    student.agrees_with_reference(functions.masked_heads, functions.scores_of_zero)


@points("attend", 3)
def test_neighbouring_heads_share_keys(student: Student) -> None:
    """Query head n uses key and value head n // (N / G)."""
    student.agrees_with_reference(functions.grouped_heads)


@points("attend", 1)
def test_attends_at_any_size(student: Student) -> None:
    """It works for any sizes, also when one is 1, and when the queries are fewer than the keys."""
    student.agrees_with_reference(functions.heads_of_other_sizes)


@points("attend", 1)
@tolerance(1e-3)  # Near 1,000, a right logsumexp in float32 is rounded to a ten-thousandth.
def test_attends_with_extreme_scores(student: Student) -> None:
    """It is right for any scores from -1,000 to 1,000, at true and at false positions."""
    student.agrees_with_reference(functions.extreme_scores)


@points("attend", 1)
def test_attend_gradients(student: Student) -> None:
    """Gradients reach the queries, the keys and the values."""
    proofs = {"attend_cuts_gradients": signs.has_right_values}
    student.agrees_with_reference(functions.heads_with_gradients, on=["gradients"], signs=proofs)


@points("attend", 0.5)
def test_attends_on_the_device(student: Student) -> None:
    """It works on the device of its arguments."""
    proofs = {"attend_mixes_devices": signs.mixes_devices}
    student.agrees_with_reference(functions.heads_on_a_device, signs=proofs)


@points("attend", 0.5)
def test_attend_changes_nothing(student: Student) -> None:
    """It does not change its arguments."""
    student.leaves_arguments_unchanged()


@points("rotate", 3)
@without_shortcuts
def test_turns_one_pair(student: Student) -> None:
    """With E = 2, (a, b) at position t becomes (a cos t - b sin t, a sin t + b cos t)."""
    student.agrees_with_reference(functions.single_pairs)


@points("rotate", 4)
def test_each_pair_has_its_own_speed(student: Student) -> None:
    """Features i and i + E / 2 are a pair, which turns by position * base ** (-2 * i / E)."""
    student.agrees_with_reference(functions.several_pairs)


@points("rotate", 2.5)
def test_uses_the_given_positions(student: Student) -> None:
    """Each row has its own positions, of any size and in any order. All heads use them."""
    student.agrees_with_reference(functions.given_positions, functions.far_positions)


@points("rotate", 1.5)
def test_uses_the_base(student: Student) -> None:
    """It uses the given base, and 10000 if none is given."""
    student.agrees_with_reference(functions.other_bases, functions.pairs_with_the_default_base)


@points("rotate", 1)
def test_rotate_gradients(student: Student) -> None:
    """Gradients reach x."""
    proofs = {"rotate_cuts_gradients": signs.has_right_values}
    student.agrees_with_reference(functions.pairs_with_gradients, on=["gradients"], signs=proofs)


@points("rotate", 1)
def test_rotates_on_the_device(student: Student) -> None:
    """It works on the device of its arguments."""
    proofs = {"rotate_mixes_devices": signs.mixes_devices}
    student.agrees_with_reference(functions.pairs_on_a_device, signs=proofs)


@points("rotate", 1)
def test_rotate_changes_nothing(student: Student) -> None:
    """It does not change x or the positions."""
    student.leaves_arguments_unchanged()


@points("SelfAttention", 2)
@without_shortcuts
def test_a_head_is_neighbouring_features(student: Student) -> None:
    """SelfAttention.forward: the values are value(x), cut into heads and not rotated."""
    student.agrees_with_reference(layers.open_sequences, on=["values"])


@points("SelfAttention", 2)
def test_keys_are_rotated(student: Student) -> None:
    """SelfAttention.forward: the keys in `present` are key(x), cut into heads and rotated."""
    student.agrees_with_reference(layers.open_sequences, on=["keys"])


@points("SelfAttention", 4)
def test_joins_the_heads(student: Student) -> None:
    """SelfAttention.forward: y is `output` of what the rotated queries read, side by side."""
    student.agrees_with_reference(layers.open_sequences, on=["y"])


@points("SelfAttention", 2)
def test_follows_mask_and_positions(student: Student) -> None:
    """SelfAttention.forward: it uses the mask and the positions that it is given."""
    student.agrees_with_reference(layers.masked_sequences)


@points("SelfAttention", 2)
def test_present_follows_the_past(student: Student) -> None:
    """SelfAttention.forward: `present` is `past`, as it is, and then the new keys and values."""
    student.agrees_with_reference(layers.continued_sequences, layers.masked_pasts, on=["present"])


@points("SelfAttention", 2)
def test_reads_the_past(student: Student) -> None:
    """SelfAttention.forward: the queries read past and new positions, as the mask allows."""
    student.agrees_with_reference(layers.continued_sequences, layers.masked_pasts, on=["y"])


@points("SelfAttention", 1)
def test_attention_of_any_size(student: Student) -> None:
    """SelfAttention.forward: it works for any sizes, also when one of them is 1."""
    student.agrees_with_reference(layers.attention_of_other_sizes)


@points("SelfAttention", 1)
def test_attention_uses_its_base(student: Student) -> None:
    """SelfAttention: queries and keys are rotated with the given base, or else with 10000."""
    student.agrees_with_reference(
        layers.attention_with_a_base, layers.attention_with_the_default_base
    )


@points("SelfAttention", 1.5)
def test_attention_gradients(student: Student) -> None:
    """SelfAttention.forward: gradients flow from y and `present` to x, `past` and all weights."""
    proofs = {"attention_cuts_gradients": signs.has_right_values}
    student.agrees_with_reference(layers.attention_with_gradients, on=["gradients"], signs=proofs)


@points("SelfAttention", 1)
def test_attention_on_the_device(student: Student) -> None:
    """SelfAttention.forward: it works on the device of the module and its arguments."""
    proofs = {"attention_mixes_devices": signs.mixes_devices}
    student.agrees_with_reference(layers.attention_on_a_device, signs=proofs)


@points("SelfAttention", 1)
def test_attention_parts(student: Student) -> None:
    """SelfAttention.__init__ makes query, key, value and output, with no bias or other weight."""
    student.agrees_with_reference(layers.attention_parts)


@points("SelfAttention", 0.5)
def test_attention_changes_nothing(student: Student) -> None:
    """SelfAttention.forward does not change its arguments or the weights."""
    student.leaves_arguments_unchanged()


@points("rms_norm", 2.5)
@without_shortcuts
def test_divides_by_the_root_mean_square(student: Student) -> None:
    """With a weight of ones, each row is divided by the root of the mean of its squares."""
    student.agrees_with_reference(functions.unweighted_rows)
    # The mean of the squares is 25.
    normed = student.rms_norm(tensor([[1.0, 7.0]]), tensor([1.0, 1.0]))
    assert normed.tolist() == [approx([0.2, 1.4], abs=1e-5)]


@points("rms_norm", 1.5)
def test_multiplies_by_the_weight(student: Student) -> None:
    """After the division, each feature is multiplied by its weight."""
    student.agrees_with_reference(functions.weighted_rows)


@points("rms_norm", 1)
def test_norms_the_last_axis(student: Student) -> None:
    """The mean is over the last axis, however many axes there are."""
    student.agrees_with_reference(functions.rows_of_any_shape)


@points("rms_norm", 1)
def test_eps_is_under_the_root(student: Student) -> None:
    """eps is added to the mean, under the root. It is 1e-5 if none is given."""
    student.agrees_with_reference(functions.small_rows)


@points("rms_norm", 1)
def test_norm_gradients(student: Student) -> None:
    """Gradients reach x, also through the mean, and the weight."""
    proofs = {"norm_cuts_gradients": signs.has_right_values}
    student.agrees_with_reference(functions.rows_with_gradients, on=["gradients"], signs=proofs)


@points("rms_norm", 0.5)
def test_norm_on_the_device(student: Student) -> None:
    """It works on the device of its arguments."""
    proofs = {"norm_mixes_devices": signs.mixes_devices}
    student.agrees_with_reference(functions.rows_on_a_device, signs=proofs)


@points("rms_norm", 0.5)
def test_norm_changes_nothing(student: Student) -> None:
    """It does not change x or the weight."""
    student.leaves_arguments_unchanged()


_SCALES_ARE_NO_PARAMETERS = signs.raises(r"makes no weight `(attention|feed)_scale`")


@points("Block", 2.5)
@without_shortcuts
def test_gains_the_attention(student: Student) -> None:
    """Block.forward: x gains the attention's result for rms_norm(x, attention_scale)."""
    proofs = {"scales_are_no_parameters": _SCALES_ARE_NO_PARAMETERS}
    student.agrees_with_reference(layers.attention_halves, on=["y"], signs=proofs)


@points("Block", 2.5)
def test_gains_the_feed_forward(student: Student) -> None:
    """Block.forward: with z = rms_norm(x, feed_scale), x gains down(silu(gate(z)) * up(z))."""
    student.agrees_with_reference(layers.feed_forward_halves, on=["y"])


@points("Block", 2)
def test_feed_forward_comes_second(student: Student) -> None:
    """Block.forward: the feed-forward half starts from x as the attention has left it."""
    student.agrees_with_reference(layers.whole_blocks)


@points("Block", 1.5)
def test_passes_the_cache_on(student: Student) -> None:
    """Block.forward gives `past` to its attention, and returns that attention's `present`."""
    student.agrees_with_reference(layers.continued_blocks)


@points("Block", 0.5)
def test_block_on_small_inputs(student: Student) -> None:
    """Block.forward: both norms are rms_norm with its default eps."""
    student.agrees_with_reference(layers.small_inputs)


@points("Block", 0.5)
def test_block_uses_its_base(student: Student) -> None:
    """Block: its attention has the given base, or else 10000."""
    student.agrees_with_reference(layers.blocks_with_a_base, layers.blocks_with_the_default_base)


@points("Block", 1)
def test_block_gradients(student: Student) -> None:
    """Block.forward: gradients reach x, `past` and all weights, the two scales too."""
    proofs = {"block_cuts_gradients": signs.has_right_values}
    student.agrees_with_reference(layers.blocks_with_gradients, on=["gradients"], signs=proofs)


@points("Block", 0.5)
def test_block_on_the_device(student: Student) -> None:
    """Block.forward: it works on the device of the module and its arguments."""
    proofs = {"block_mixes_devices": signs.mixes_devices}
    student.agrees_with_reference(layers.blocks_on_a_device, signs=proofs)


@points("Block", 0.5)
def test_block_parts(student: Student) -> None:
    """Block.__init__ makes the six parts, with their stated sizes, and no other weights."""
    student.agrees_with_reference(layers.block_parts)


@points("Block", 0.5)
def test_block_changes_nothing(student: Student) -> None:
    """Block.forward does not change its arguments or the weights."""
    student.leaves_arguments_unchanged()


@points("Transformer", 5)
@without_shortcuts
def test_reads_one_sequence(student: Student) -> None:
    """Transformer.forward: the logits at tgt_in[:, t] come from the source and tgt_in up to t."""
    proofs = {
        "forward_differs_from_steps": signs.is_right_by_the_other_route,
        "blocks_are_not_registered": signs.raises(r"makes no weight `blocks\.0\.attention_scale`"),
        "final_scale_is_no_parameter": signs.raises(r"makes no weight `final_scale`"),
    }
    student.agrees_with_reference(model.whole_targets, signs=proofs)


@points("Transformer", 3)
def test_first_step(student: Student) -> None:
    """Transformer.step: the first token that is fed comes just after the source, and reads it."""
    proofs = {"steps_differ_from_forward": signs.is_right_by_the_other_route}
    student.agrees_with_reference(model.first_steps, signs=proofs)


@points("Transformer", 3)
def test_steps_carry_the_cache(student: Student) -> None:
    """Transformer.step: each later token has the next position, and reads all before it."""
    proofs = {"steps_differ_from_forward": signs.is_right_by_the_other_route}
    student.agrees_with_reference(model.later_steps, signs=proofs)


@points("Transformer", 3.5)
def test_padding_changes_nothing(student: Student) -> None:
    """The source's padding is never read, and takes up no position."""
    proofs = {"padding_changes_a_row": signs.is_right_by_the_other_route}
    student.agrees_with_reference(model.padded_sources, signs=proofs)


@points("Transformer", 1)
def test_only_pad_is_padding(student: Student) -> None:
    """Every token of the source other than PAD is real."""
    student.agrees_with_reference(model.reserved_tokens_in_sources)


@points("Transformer", 1)
def test_pad_can_be_fed(student: Student) -> None:
    """PAD and EOS, when they are fed, are tokens like any other."""
    student.agrees_with_reference(model.padding_fed)


@points("Transformer", 3)
def test_selects_rows(student: Student) -> None:
    """state.select gives those rows of everything in the state, in that order and with repeats."""
    proofs = {"select_leaves_something_out": signs.is_right_by_the_other_route}
    student.agrees_with_reference(model.selected_rows, signs=proofs)


@points("Transformer", 2)
def test_a_state_can_be_used_again(student: Student) -> None:
    """A state can be used again after a step, a select, or the encoding of another source."""
    proofs = {"state_does_not_last": signs.is_right_by_the_other_route}
    student.agrees_with_reference(model.reused_states, signs=proofs)


@points("Transformer", 3)
def test_a_step_computes_one_position(student: Student) -> None:
    """Transformer.step computes only its new position. The state keeps the keys and values."""
    student.satisfies(
        signs.computes_one_position,
        model.counted_steps,
        expected="[1.0, 1.0]: the work of one position, in the first step and in the last",
        signs={"step_computes_earlier_positions": signs.computes_earlier_positions},
    )


@points("Transformer", 1)
def test_model_of_any_size(student: Student) -> None:
    """It works for any sizes, for long and short sources, and for very small embeddings."""
    student.agrees_with_reference(model.models_of_other_sizes)


@points("Transformer", 0.5)
def test_model_uses_its_base(student: Student) -> None:
    """Transformer.__init__ makes `layers` blocks, and gives `base` to each."""
    student.agrees_with_reference(model.models_with_a_base)


@points("Transformer", 1.5)
def test_model_gradients(student: Student) -> None:
    """Gradients flow from the logits to all weights, in forward and through encode and step."""
    proofs = {"model_cuts_gradients": signs.has_right_values}
    student.agrees_with_reference(model.targets_with_gradients, on=["gradients"], signs=proofs)


@points("Transformer", 1)
def test_model_on_the_device(student: Student) -> None:
    """The model works on its own device. select takes rows from the CPU or that device."""
    proofs = {"model_mixes_devices": signs.mixes_devices}
    student.agrees_with_reference(model.models_on_a_device, signs=proofs)


@points("Transformer", 1)
def test_model_parts(student: Student) -> None:
    """Transformer.__init__ makes embedding, blocks and final_scale, and no other weights."""
    student.agrees_with_reference(model.transformer_parts)


@points("Transformer", 0.5)
def test_model_changes_nothing(student: Student) -> None:
    """The model does not change src, tgt_in, tokens, rows or its weights."""
    student.leaves_arguments_unchanged()
