from otter.test_files import test_case

OK_FORMAT = False

name = "Transformer"
points = None

@test_case(points=None, hidden=False)
def test_model_parts(Transformer):
    from nmtcourse.checks import require, rule
    require(Transformer=Transformer)
    from nmtcourse.checks import call, expect, when
    from nmtcourse.transformer_probes import transformer_weights
    from nmtcourse.weights import weight_shapes

    def expect_parts(module, weights):
        shapes = {name: list(weight.shape) for name, weight in weights.items()}
        hints = [when(lambda found: any((name.endswith('.bias') for name in found)), 'nn.Linear has a bias unless you say bias=False.'), when(lambda found: any((name.endswith('_scale') for name in shapes.keys() - found.keys())), 'A tensor counts only in an nn.Parameter, and blocks only in an nn.ModuleList.')]
        made = f'the weights that {type(module).__name__}.__init__ makes'
        expect(made, weight_shapes(module), shapes, hints)
        hint = when(lambda count: count < len(shapes), 'One parameter or block is stored under several names. Make a new one for each.')
        expect('how many of them are different', len(list(module.parameters())), len(shapes), hint)
    with rule('Transformer(6, 8, 2, 1, 5, 3) has exactly the weights in the table.'):
        model = call(Transformer, 6, 8, 2, 1, 5, 3).result()
        expect_parts(model, transformer_weights(6, 8, 2, 1, 5, 3, seed=1))

@test_case(points=None, hidden=False)
def test_forward_on_one_row(Transformer):
    from nmtcourse.checks import require, rule
    require(Transformer=Transformer)
    import torch
    from nmtcourse import EOS, PAD, SOS, UNK
    from nmtcourse.checks import call, expect, ruled_out, same, when
    from nmtcourse.transformer_probes import transformer_weights
    from nmtcourse.weights import with_weights
    SHORTCUTS = ('torch.nn.functional.rms_norm', 'torch.rms_norm', 'torch.nn.functional.multi_head_attention_forward', 'torch._C._nn.scaled_dot_product_attention', 'transformers')
    SOURCES = [[4, EOS, PAD, PAD], [5, UNK, 4, EOS]]

    def small_model(Transformer, *base):
        weights = transformer_weights(6, 8, 2, 1, 5, 2, seed=1)
        return with_weights(Transformer(6, 8, 2, 1, 5, 2, *base), weights)
    with rule('With transformer_weights(6, 8, 2, 1, 5, 2, seed=1), forward gives these logits.'):
        model, src, tgt_in = (small_model(Transformer), torch.tensor(SOURCES[1:]), torch.tensor([[SOS, 4]]))
        with ruled_out(*SHORTCUTS):
            logits = call(model, src, tgt_in).result()
        hint = when([1, 6, 6], 'Return only the logits at the tokens of tgt_in.')
        expect('the shape that Transformer.forward returns', list(logits.shape), [1, 2, 6], hint)
        expected = torch.tensor([[-1.1946, -1.17245, 1.02597, 1.59327, -0.79825, 2.89918], [1.40625, 1.30331, -1.66391, 0.40175, 0.45137, -2.77278]])
        hints = [when(expected.softmax(-1), 'Those are probabilities. Return the logits.'), when(expected.log_softmax(-1), 'Those are log-probabilities. Return the logits.'), when(lambda got: same(got[1], expected[0]), 'Your logits are one position too early.'), when(lambda got: not same(got[0], model(src, tgt_in[:, :1])[0, 0]), 'The logits at SOS change when a token follows it. Is the mask causal?')]
        expect(f'Transformer.forward({SOURCES[1:]}, [[2, 4]])[0]', logits[0], expected, hints)
        logits = small_model(Transformer, 50.0)(src, tgt_in)
        expect('its last logits with base=50.0', logits[0, 1], [1.38823, 1.18551, -1.39113, 1.35217, 0.14795, -1.15863], 'Give the base to every block.')

@test_case(points=None, hidden=False)
def test_steps_agree_with_forward(Transformer):
    from nmtcourse.checks import require, rule
    require(Transformer=Transformer)
    import torch
    from nmtcourse import EOS, PAD, SOS, UNK
    from nmtcourse.checks import call, expect, ruled_out, when
    from nmtcourse.transformer_probes import last_logits, transformer_weights
    from nmtcourse.weights import with_weights
    SHORTCUTS = ('torch.nn.functional.rms_norm', 'torch.rms_norm', 'torch.nn.functional.multi_head_attention_forward', 'torch._C._nn.scaled_dot_product_attention', 'transformers')
    SOURCES = [[4, EOS, PAD, PAD], [5, UNK, 4, EOS]]
    TARGETS = [[SOS, 5, 4], [SOS, 4, 5]]

    def small_model(Transformer, *base):
        weights = transformer_weights(6, 8, 2, 1, 5, 2, seed=1)
        return with_weights(Transformer(6, 8, 2, 1, 5, 2, *base), weights)
    with rule('encode and then a step for each token give the logits of forward.'):
        model, src, tgt_in = (small_model(Transformer), torch.tensor(SOURCES[1:]), torch.tensor(TARGETS[1:]))
        logits = model(src, tgt_in)
        with ruled_out(*SHORTCUTS):
            first, state = model.step(tgt_in[:, 0], call(model.encode, src).result())
        hint = when([6], 'The axis of the rows is gone. Tell squeeze which axis to remove.')
        expect('the shape of the logits of a step, for one row', list(first.shape), [1, 6], hint)
        hint = "SOS comes just after the source, and reads all of it. The source's own mask is causal."
        expect('the first Transformer.step, against your forward', first, logits[:, 0], hint)
        hint = 'The first step is right. Does its state have the new keys, values and position?'
        third = last_logits(model, state, tgt_in[:, 1:])
        expect('the third Transformer.step, against your forward', third, logits[:, 2], hint)

@test_case(points=None, hidden=False)
def test_padding_changes_nothing(Transformer):
    from nmtcourse.checks import require, rule
    require(Transformer=Transformer)
    import torch
    from nmtcourse import EOS, PAD, SOS, UNK
    from nmtcourse.checks import call, expect, when
    from nmtcourse.transformer_probes import last_logits, transformer_weights
    from nmtcourse.weights import with_weights
    SOURCES = [[4, EOS, PAD, PAD], [5, UNK, 4, EOS]]
    TARGETS = [[SOS, 5, 4], [SOS, 4, 5]]

    def small_model(Transformer, *base):
        weights = transformer_weights(6, 8, 2, 1, 5, 2, seed=1)
        return with_weights(Transformer(6, 8, 2, 1, 5, 2, *base), weights)
    with rule('A row of a padded batch gets what it gets alone, from forward and from steps.'):
        model, src, tgt_in = (small_model(Transformer), torch.tensor(SOURCES), torch.tensor(TARGETS))
        alone = torch.stack([model(src[:1, :2], tgt_in[:1])[0, -1], model(src[1:], tgt_in[1:])[0, -1]])
        hints = [when(lambda got: got.isnan().any(), 'A row of the mask has no True. Hide only columns.'), 'No token may read the padding, and the positions must not count it.']
        against = f'for src={SOURCES}, against each row alone'
        expect(f'the last logits of forward {against}', call(model, src, tgt_in).result()[:, -1], alone, hints)
        expect(f'the third step {against}', last_logits(model, model.encode(src), tgt_in), alone, hints)

@test_case(points=None, hidden=False)
def test_pad_can_be_fed(Transformer):
    from nmtcourse.checks import require, rule
    require(Transformer=Transformer)
    import torch
    from nmtcourse import EOS, PAD, SOS
    from nmtcourse.checks import expect
    from nmtcourse.transformer_probes import last_logits, transformer_weights
    from nmtcourse.weights import with_weights

    def small_model(Transformer, *base):
        weights = transformer_weights(6, 8, 2, 1, 5, 2, seed=1)
        return with_weights(Transformer(6, 8, 2, 1, 5, 2, *base), weights)
    with rule('A PAD that is fed is a token like any other, in forward and in step.'):
        model, src, tgt_in = (small_model(Transformer), torch.tensor([[4, EOS]]), torch.tensor([[SOS, PAD, 5]]))
        expected = [0.58034, -0.70795, 0.68339, -1.24181, 0.50445, 1.4482]
        hint = 'Only src has padding. A fed PAD has a position, and later tokens read it.'
        expect('the last logits of forward, fed [2, 0, 5]', model(src, tgt_in)[0, -1], expected, hint)
        stepped = last_logits(model, model.encode(src), tgt_in)
        expect('the last logits of steps, fed [2, 0, 5]', stepped[0], expected, hint)

@test_case(points=None, hidden=False)
def test_select(Transformer):
    from nmtcourse.checks import require, rule
    require(Transformer=Transformer)
    import numpy as np
    import torch
    from nmtcourse import EOS, PAD, SOS, UNK
    from nmtcourse.checks import call, expect
    from nmtcourse.transformer_probes import last_logits, transformer_weights
    from nmtcourse.weights import with_weights
    SOURCES = [[4, EOS, PAD, PAD], [5, UNK, 4, EOS]]
    TARGETS = [[SOS, 5, 4], [SOS, 4, 5]]

    def small_model(Transformer, *base):
        weights = transformer_weights(6, 8, 2, 1, 5, 2, seed=1)
        return with_weights(Transformer(6, 8, 2, 1, 5, 2, *base), weights)
    with rule('state.select(rows) gives those rows. rows may be a list, an array or a tensor.'):
        model, src, tgt_in = (small_model(Transformer), torch.tensor(SOURCES), torch.tensor(TARGETS))
        expected = last_logits(model, model.encode(src), tgt_in)
        for rows in ([1, 0], np.array([1, 1, 0]), torch.tensor([1])):
            _, state = model.step(tgt_in[:, 0], model.encode(src))
            found = last_logits(model, call(state.select, rows).result(), tgt_in[rows, 1:])
            hint = "Pick the rows of every block's keys and values, and of all else in the state."
            expect(f'two steps after state.select({rows!r})', found, expected[rows], hint)

@test_case(points=None, hidden=False)
def test_a_state_can_be_used_again(Transformer):
    from nmtcourse.checks import require, rule
    require(Transformer=Transformer)
    import torch
    from nmtcourse import EOS, PAD, SOS, UNK
    from nmtcourse.checks import expect
    from nmtcourse.transformer_probes import transformer_weights
    from nmtcourse.weights import with_weights
    SOURCES = [[4, EOS, PAD, PAD], [5, UNK, 4, EOS]]

    def small_model(Transformer, *base):
        weights = transformer_weights(6, 8, 2, 1, 5, 2, seed=1)
        return with_weights(Transformer(6, 8, 2, 1, 5, 2, *base), weights)
    with rule('A state stays as it is when you step from it, select from it, or encode another source.'):
        model, tokens = (small_model(Transformer), torch.tensor([4, 5]))
        parent = model.encode(torch.tensor(SOURCES))
        _, state = model.step(torch.tensor([SOS, SOS]), parent)
        first = model.step(tokens, state)[0]
        hint = 'step changed the state, or a list inside it. Build a new one.'
        expect('a second step from the same state', model.step(tokens, state)[0], first, hint)
        model.step(tokens, parent)
        hint = 'Two steps from one state write into the same tensor. Each needs its own.'
        expect('that step after another one from its parent', model.step(tokens, state)[0], first, hint)
        state.select([1, 0])
        hint = 'select changed the state, or a list inside it. Build a new one.'
        expect('that step after a select', model.step(tokens, state)[0], first, hint)
        model.encode(torch.tensor(SOURCES[::-1]))
        hint = 'Keep the cache in the state, not in the model.'
        expect('that step after another encode', model.step(tokens, state)[0], first, hint)

@test_case(points=None, hidden=False)
def test_a_step_computes_one_position(Transformer):
    from nmtcourse.checks import require, rule
    require(Transformer=Transformer)
    import torch
    from nmtcourse import EOS, SOS
    from nmtcourse.checks import expect, when
    from nmtcourse.transformer_probes import transformer_weights, work_of_steps
    from nmtcourse.weights import with_weights

    def small_model(Transformer, *base):
        weights = transformer_weights(6, 8, 2, 1, 5, 2, seed=1)
        return with_weights(Transformer(6, 8, 2, 1, 5, 2, *base), weights)
    with rule('A step computes only its new position, however many tokens come before it.'):
        src, tgt_in = (torch.tensor([[4, 5, 4, 5, 4, 5, EOS]]), torch.tensor([[SOS, 4, 5, 4, 5]]))
        work = work_of_steps(small_model(Transformer), src, tgt_in)
        hint = when(lambda got: max(got) > 1, 'Give the blocks only the new token. The rest is in their pasts.')
        what = 'the work of steps 1 and 5 after a long source, over that of a step after a short one'
        expect(what, work, [1.0, 1.0], hint, tolerance=0.45)

@test_case(points=None, hidden=False)
def test_model_gradients(Transformer):
    from nmtcourse.checks import require, rule
    require(Transformer=Transformer)
    import torch
    from nmtcourse import EOS, PAD, SOS, UNK
    from nmtcourse.attention_probes import checked_gradients
    from nmtcourse.checks import expect
    from nmtcourse.transformer_probes import last_logits, transformer_weights
    from nmtcourse.weights import with_weights
    CUT_OFF = 'Look for detach, .data or no_grad, or torch.tensor(...) around a result.'
    IF_ALONE = f'If only this check fails, a part of the gradient is lost. {CUT_OFF}'
    SOURCES = [[4, EOS, PAD, PAD], [5, UNK, 4, EOS]]
    TARGETS = [[SOS, 5, 4], [SOS, 4, 5]]

    def sizes(found):
        """The sum of the absolute values of each gradient."""
        return [gradient.abs().sum().item() for gradient in found]

    def expect_weight_gradients(module, weights, result, expected, **inputs):
        found = checked_gradients(module, weights, result, **inputs)
        missing = [name for name, gradient in found.items() if not gradient.any()]
        assert not missing, f"No gradient reaches {', '.join(missing)}. {CUT_OFF}"
        total = sum(sizes(found.values()))
        expect(f'the sum of all absolute gradients. {IF_ALONE}', total, expected, '', 0.001)

    def small_model(Transformer, *base):
        weights = transformer_weights(6, 8, 2, 1, 5, 2, seed=1)
        return with_weights(Transformer(6, 8, 2, 1, 5, 2, *base), weights)
    with rule('Gradients reach all weights, from forward, and through encode and step.'):
        model, src, tgt_in = (small_model(Transformer), torch.tensor(SOURCES), torch.tensor(TARGETS))
        weights = transformer_weights(6, 8, 2, 1, 5, 2, seed=1)
        for logits in (model(src, tgt_in)[:, -1], last_logits(model, model.encode(src), tgt_in)):
            expect_weight_gradients(model, weights, logits, 230.07785)

@test_case(points=None, hidden=False)
def test_model_on_a_gpu(Transformer):
    from nmtcourse.checks import require, rule
    require(Transformer=Transformer)
    import torch
    from nmtcourse import EOS, PAD, SOS, UNK
    from nmtcourse.checks import call, expect
    from nmtcourse.devices import second_device
    from nmtcourse.transformer_probes import transformer_weights
    from nmtcourse.weights import with_weights
    SOURCES = [[4, EOS, PAD, PAD], [5, UNK, 4, EOS]]
    TARGETS = [[SOS, 5, 4], [SOS, 4, 5]]

    def small_model(Transformer, *base):
        weights = transformer_weights(6, 8, 2, 1, 5, 2, seed=1)
        return with_weights(Transformer(6, 8, 2, 1, 5, 2, *base), weights)
    with rule('It works on a GPU (simulated here). select also takes rows that are on the CPU.'):
        src, tgt_in = (torch.tensor(SOURCES), torch.tensor(TARGETS))
        on_the_cpu = small_model(Transformer)(src, tgt_in)
        with second_device() as gpu:
            model = small_model(Transformer).to(gpu)
            call(model, src.to(gpu), tgt_in.to(gpu)).returns(on_the_cpu.to(gpu))
            for rows in ([0, 1], torch.tensor([0, 1]), torch.tensor([0, 1], device=gpu)):
                selected = call(model.encode(src.to(gpu)).select, rows).result()
                logits, _ = model.step(torch.tensor([SOS, SOS], device=gpu), selected)
                expect('a step after select([0, 1])', logits, on_the_cpu[:, 0].to(gpu))
