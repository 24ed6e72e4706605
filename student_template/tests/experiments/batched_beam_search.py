from otter.test_files import test_case

OK_FORMAT = False

name = "batched_beam_search"
points = None

@test_case(points=None, hidden=False)
def test_worked_example(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.toys import farewell_model
    TWO_ROWS = [[UNK, EOS], [UNK, EOS]]

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def beam(*entries):
        return [hypothesis(*entry) for entry in entries]

    def is_above_zero(result):
        tokens, log_prob, _ = result[0][0]
        return len(tokens) > 0 and log_prob > 0

    def form_hints():
        return [when(lambda result: len(result[0][0]) != 3 or len(result[0][0][0]) == 0, 'Each item of a beam must be a Hypothesis(tokens, log_prob, score).'), when(lambda result: result[0][0][0][0] != SOS, 'The tokens must start with SOS, which is 2.'), when(is_above_zero, 'A log-probability is never above 0.'), when(lambda result: len(result[0][0][0]) > 0 and result[0][0][2] < result[0][-1][2], 'The hypothesis with the highest score must come first.')]
    with rule("On farewell_model(), each of two rows gets the three hypotheses of the lesson's example."):
        best = beam(([SOS, 6, 10, EOS], 0.252, 4), ([SOS, 4, EOS], 0.32, 3), ([SOS, 5, 7, EOS], 0.2, 4))
        model, src = (farewell_model(), torch.tensor(TWO_ROWS))
        call(batched_beam_search, model, src, max_len=3, alpha=1.0, penalty='power').returns([best, best], hint=[when(lambda result: len(result) != 2, 'Return one list for each row of src.'), *form_hints()])

@test_case(points=None, hidden=False)
def test_limit_and_default_penalty(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.toys import farewell_model
    TWO_ROWS = [[UNK, EOS], [UNK, EOS]]

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def beam(*entries):
        return [hypothesis(*entry) for entry in entries]

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result[0])) == lists
    with rule("After max_len steps, live hypotheses are ranked too. The default is 'gnmt', alpha=0.6."):
        gnmt = (8 / 6) ** 0.6
        best = beam(([SOS, 4, EOS], 0.32, gnmt), ([SOS, 6, 10], 0.28, gnmt), ([SOS, 5, 7], 0.2, gnmt))
        call(batched_beam_search, farewell_model(), torch.tensor(TWO_ROWS), max_len=2).returns([best, best], hint=[when(lambda result: any((len(one[0]) > 3 for one in result[0])), 'A result has at most max_len tokens after SOS.'), when(tokens_are([SOS, 4, EOS]), 'Only the finished hypothesis is in your result. Two more were live after step 2.')])

@test_case(points=None, hidden=False)
def test_rows_are_independent(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import torch
    from nmtcourse import EOS, PAD, SOS
    from nmtcourse.checks import call, expect, when
    from nmtcourse.probes import ScriptedModel
    SOURCES = [[4, 5, 6, EOS], [7, EOS, PAD, PAD], [5, 4, EOS, PAD]]
    BEAMS = [[[SOS, 7, EOS], [SOS, 7, 4, 6, EOS]], [[SOS, EOS], [SOS, 4, EOS]], [[SOS, 5, 6, 7, EOS], [SOS, 4, 5, 7, 4, EOS]]]

    def tokens_of(results):
        return [[one[0] for one in hypotheses] for hypotheses in results]
    with rule('Each row gets what it would get alone. The model is ScriptedModel(vocab_size=8, seed=0).'):
        model, src = (ScriptedModel(8, seed=0), torch.tensor(SOURCES))
        results = call(batched_beam_search, model, src, beam_size=2, max_len=5, alpha=0.0).result()
        expect(f'the tokens for src={SOURCES}, beam_size=2, max_len=5, alpha=0.0', tokens_of(results), BEAMS, hint=when(lambda tokens: tokens[0] == BEAMS[0], 'Row 0 is right, but a later row is not. Does each hypothesis get the state of its own sentence and parent? Does each sentence go on when another is done?'))

@test_case(points=None, hidden=False)
def test_rows_end_at_different_times(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import torch
    from nmtcourse import EOS, PAD, SOS
    from nmtcourse.checks import call, expect, when
    from nmtcourse.probes import ScriptedModel
    SOURCES = [[4, 5, 6, EOS], [7, EOS, PAD, PAD], [5, 4, EOS, PAD]]

    def tokens_of(results):
        return [[one[0] for one in hypotheses] for hypotheses in results]
    with rule('When one row is done, the others go on. The model is ScriptedModel(vocab_size=8, seed=0).'):
        model, src = (ScriptedModel(8, seed=0), torch.tensor(SOURCES))
        results = call(batched_beam_search, model, src, beam_size=1, max_len=6, alpha=0.0).result()
        expect(f'the tokens for src={SOURCES}, beam_size=1, max_len=6, alpha=0.0', tokens_of(results), [[[SOS, 7, 4, 6, EOS]], [[SOS, EOS]], [[SOS, 4, 5, 7, 4, EOS]]], hint=when([[[SOS, 7]], [[SOS, EOS]], [[SOS, 4]]], 'Rows 0 and 2 stopped when row 1 ended.'))

@test_case(points=None, hidden=False)
def test_beam_never_shrinks(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.probes import TableModel
    TWO_ROWS = [[UNK, EOS], [UNK, EOS]]
    ONE_ENDS_EARLY = {(SOS,): {4: 0.6, EOS: 0.4}, (SOS, 4): {5: 0.55, 6: 0.45}, (SOS, 4, 5): {6: 0.6, 7: 0.4}}

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result[0])) == lists
    with rule('The beam never shrinks. Here [SOS, EOS] ends in step 1, and step 2 still keeps two.'):
        model = TableModel(ONE_ENDS_EARLY, vocab_size=8)
        call(batched_beam_search, model, torch.tensor(TWO_ROWS), beam_size=2, alpha=0.0).returns([[hypothesis([SOS, EOS], 0.4), hypothesis([SOS, 4, 6, EOS], 0.27)]] * 2, hint=when(tokens_are([SOS, EOS], [SOS, 4, 5, 6, EOS]), 'You lost [2, 4, 6]. Step 2 must keep it, together with [2, 4, 5].'))

@test_case(points=None, hidden=False)
def test_finished_are_not_replaced(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.probes import TableModel
    TWO_ROWS = [[UNK, EOS], [UNK, EOS]]
    THIRD_PLACE = {(SOS,): {4: 0.55, 5: 0.45}, (SOS, 4): {EOS: 0.6, 6: 0.4}, (SOS, 5): {6: 0.6, 7: 0.4}, (SOS, 5, 6): {4: 0.6, 5: 0.4}}

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result[0])) == lists
    with rule('A step keeps beam_size candidates. If one of them ends in EOS, no other takes its place.'):
        model = TableModel(THIRD_PLACE, vocab_size=8)
        call(batched_beam_search, model, torch.tensor(TWO_ROWS), beam_size=2, alpha=0.0).returns([[hypothesis([SOS, 4, EOS], 0.33), hypothesis([SOS, 5, 6, 4, EOS], 0.162)]] * 2, hint=when(tokens_are([SOS, 4, EOS], [SOS, 4, 6, EOS]), '[2, 4, 6] is third in step 2, so a beam of 2 must drop it.'))

@test_case(points=None, hidden=False)
def test_only_kept_candidates_finish(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.probes import TableModel
    TWO_ROWS = [[UNK, EOS], [UNK, EOS]]
    EOS_IS_DROPPED = {(SOS,): {4: 0.55, 5: 0.45}, (SOS, 4): {6: 0.6, 7: 0.4}, (SOS, 5): {6: 0.6, EOS: 0.4}, (SOS, 4, 6): {4: 0.52, 5: 0.48}, (SOS, 5, 6): {4: 0.6, 5: 0.4}}

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result[0])) == lists
    with rule('A candidate that ends in EOS is finished only if it is among the best beam_size.'):
        model = TableModel(EOS_IS_DROPPED, vocab_size=8)
        call(batched_beam_search, model, torch.tensor(TWO_ROWS), beam_size=2, alpha=0.0).returns([[hypothesis([SOS, 4, 6, 4, EOS], 0.1716), hypothesis([SOS, 5, 6, 4, EOS], 0.162)]] * 2, hint=when(tokens_are([SOS, 5, EOS], [SOS, 4, 6, 4, EOS]), '[2, 5, 3] is fourth in step 2, so a beam of 2 must drop it.'))

@test_case(points=None, hidden=False)
def test_only_eos_ends_a_hypothesis(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.probes import TableModel
    TWO_ROWS = [[UNK, EOS], [UNK, EOS]]

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result[0])) == lists
    with rule('Only EOS ends a hypothesis. Here the best one goes on after UNK.'):
        model = TableModel({(SOS,): {UNK: 0.6, EOS: 0.4}, (SOS, UNK): {4: 1.0}}, vocab_size=8)
        call(batched_beam_search, model, torch.tensor(TWO_ROWS), beam_size=2, alpha=0.0).returns([[hypothesis([SOS, UNK, 4, EOS], 0.6), hypothesis([SOS, EOS], 0.4)]] * 2, hint=when(tokens_are([SOS, UNK], [SOS, EOS]), '[2, 1] does not end in EOS, so it is still live.'))

@test_case(points=None, hidden=False)
def test_a_late_hypothesis_can_win(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.probes import TableModel
    TWO_ROWS = [[UNK, EOS], [UNK, EOS]]
    LATE_WINNER = {(SOS,): {EOS: 0.55, 4: 0.45}, (SOS, 4): {EOS: 0.7, 5: 0.3}, **{(SOS, 4) + (5,) * count: {5: 1.0} for count in range(1, 6)}}

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result[0])) == lists
    with rule('The search goes on while a hypothesis is live. The penalty can still make that one win.'):
        model, src = (TableModel(LATE_WINNER, vocab_size=8), torch.tensor(TWO_ROWS))
        call(batched_beam_search, model, src, beam_size=2, max_len=7, alpha=1.0, penalty='power').returns([[hypothesis([SOS, 4, 5, 5, 5, 5, 5, 5], 0.135, 8), hypothesis([SOS, EOS], 0.55, 2)]] * 2, hint=when(tokens_are([SOS, EOS], [SOS, 4, EOS]), 'The winner is missing. After step 2, [2, 4, 5] is live and in last place. It grows until max_len, and then it has the highest score.'))

@test_case(points=None, hidden=False)
def test_logits_are_not_log_probabilities(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import torch
    from nmtcourse import EOS, SOS
    from nmtcourse.checks import call, when
    from nmtcourse.probes import ScriptedModel

    def is_above_zero(result):
        tokens, log_prob, _ = result[0][0]
        return len(tokens) > 0 and log_prob > 0
    with rule('log_prob is a sum of log_softmax values. The model is ScriptedModel(8, 93, eos_bias=-9).'):
        model, src = (ScriptedModel(8, 93, eos_bias=-9), torch.tensor([[4, 5, EOS]]))
        call(batched_beam_search, model, src, beam_size=2, max_len=3, alpha=0.0).returns([[([SOS, 4, 7, 5], -1.91538, -1.91538), ([SOS, 4, 7, 4], -2.93662, -2.93662)]], hint=when(is_above_zero, "A log-probability is never above 0. This model's logits are not log-probabilities."))

@test_case(points=None, hidden=False)
def test_no_dummy_is_returned(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call
    from nmtcourse.probes import TableModel
    TWO_ROWS = [[UNK, EOS], [UNK, EOS]]

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def beam(*entries):
        return [hypothesis(*entry) for entry in entries]
    with rule('With fewer candidates than beam_size, it returns only those. Here there are five.'):
        chances = {4: 0.4, 3: 0.3, 2: 0.15, 1: 0.1, 0: 0.05}
        model, src = (TableModel({(SOS,): chances}, vocab_size=5), torch.tensor(TWO_ROWS))
        every = beam(*(([SOS, token], chance, 1) for token, chance in chances.items()))
        call(batched_beam_search, model, src, beam_size=7, max_len=1, alpha=0.0).returns([every, every])

@test_case(points=None, hidden=False)
def test_ties(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.ties import ORDERS, tie_order
    from nmtcourse.toys import coin_model
    TWO_ROWS = [[UNK, EOS], [UNK, EOS]]

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def beam(*entries):
        return [hypothesis(*entry) for entry in entries]

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result[0])) == lists
    with rule('On coin_model(), the lower token list wins a tie, whatever order topk gives.'):
        best = beam(([SOS, 4, 4, 4, EOS], 0.25, 1), ([SOS, 5, 4, 4, EOS], 0.25, 1))
        for order in ORDERS:
            with tie_order(order):
                model, src = (coin_model(), torch.tensor(TWO_ROWS))
                call(batched_beam_search, model, src, beam_size=2, alpha=0.0).returns([best, best], hint=when(tokens_are([SOS, 5, 4, 4, EOS], [SOS, 5, 4, 5, EOS]), "In a tie, compare the whole token lists. The parents' order does not matter."))

@test_case(points=None, hidden=False)
def test_calls(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import torch
    from nmtcourse import EOS, PAD
    from nmtcourse.checks import call, expect
    from nmtcourse.probes import ScriptedModel
    SOURCES = [[4, 5, 6, EOS], [7, EOS, PAD, PAD], [5, 4, EOS, PAD]]
    with rule('It encodes once and steps at most max_len times, in evaluation mode with autograd off.'):
        model = ScriptedModel(8, seed=0).train()
        call(batched_beam_search, model, torch.tensor(SOURCES), max_len=4).result()
        encodes, steps = (model.count('encode'), model.count('step'))
        assert encodes == 1, f'encode was called {encodes} times.'
        assert 1 <= steps <= 4, f'step was called {steps} times, with max_len=4.'
        for made in model.calls:
            use = (made.training, made.grad_enabled)
            expect('(training mode, autograd on) while the model ran', use, (False, False))

@test_case(points=None, hidden=False)
def test_device(batched_beam_search):
    from nmtcourse.checks import require, rule
    require(batched_beam_search=batched_beam_search)
    import torch
    from nmtcourse import EOS, PAD, SOS
    from nmtcourse.checks import call, expect
    from nmtcourse.devices import second_device
    from nmtcourse.probes import ScriptedModel
    SOURCES = [[4, 5, 6, EOS], [7, EOS, PAD, PAD], [5, 4, EOS, PAD]]
    BEAMS = [[[SOS, 7, EOS], [SOS, 7, 4, 6, EOS]], [[SOS, EOS], [SOS, 4, EOS]], [[SOS, 5, 6, 7, EOS], [SOS, 4, 5, 7, 4, EOS]]]

    def tokens_of(results):
        return [[one[0] for one in hypotheses] for hypotheses in results]
    with rule('It works when the model and src are on a GPU (simulated here). Make new tensors there.'):
        with second_device() as device:
            model, src = (ScriptedModel(8, seed=0).to(device), torch.tensor(SOURCES).to(device))
            results = call(batched_beam_search, model, src, beam_size=2, max_len=5, alpha=0.0).result()
            expect('the tokens, which should be the same as on the CPU', tokens_of(results), BEAMS)
