from otter.test_files import test_case

OK_FORMAT = False

name = "beam_search"
points = None

@test_case(points=None, hidden=False)
def test_beam_of_one(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.toys import farewell_model
    SOURCE = [[UNK, EOS]]
    HASTA_LUEGO = ([SOS, 5, 7, EOS], 0.2)

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result)) == lists

    def is_above_zero(result):
        tokens, log_prob, _ = result[0]
        return len(tokens) > 0 and log_prob > 0

    def form_hints():
        return [when(lambda result: len(result[0]) != 3 or len(result[0][0]) == 0, 'Each item of a beam must be a Hypothesis(tokens, log_prob, score).'), when(lambda result: result[0][0][0] != SOS, 'The tokens must start with SOS, which is 2.'), when(is_above_zero, 'A log-probability is never above 0.'), when(lambda result: len(result[0][0]) > 0 and result[0][2] < result[-1][2], 'The hypothesis with the highest score must come first.')]
    with rule('On farewell_model(), a beam of 1 always takes the most likely token.'):
        call(beam_search, farewell_model(), torch.tensor(SOURCE), beam_size=1, alpha=0.0).returns([hypothesis(*HASTA_LUEGO)], hint=[*form_hints(), when(tokens_are([SOS, 5, 7]), 'The last token, EOS, is missing.'), when(lambda result: list(result[0][0][:3]) == [SOS, 5, EOS], 'EOS cannot follow [2, 5] here. Does step 2 get the state that step 1 returned?')])

@test_case(points=None, hidden=False)
def test_worked_example(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.toys import farewell_model
    SOURCE = [[UNK, EOS]]
    ADIOS = ([SOS, 4, EOS], 0.32)
    NOS_VEMOS = ([SOS, 6, 10, EOS], 0.252)
    HASTA_LUEGO = ([SOS, 5, 7, EOS], 0.2)

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result)) == lists

    def is_above_zero(result):
        tokens, log_prob, _ = result[0]
        return len(tokens) > 0 and log_prob > 0

    def form_hints():
        return [when(lambda result: len(result[0]) != 3 or len(result[0][0]) == 0, 'Each item of a beam must be a Hypothesis(tokens, log_prob, score).'), when(lambda result: result[0][0][0] != SOS, 'The tokens must start with SOS, which is 2.'), when(is_above_zero, 'A log-probability is never above 0.'), when(lambda result: len(result[0][0]) > 0 and result[0][2] < result[-1][2], 'The hypothesis with the highest score must come first.')]
    with rule("With alpha=0, the three hypotheses of the lesson's example are ranked by log-probability."):
        call(beam_search, farewell_model(), torch.tensor(SOURCE), max_len=3, alpha=0.0).returns([hypothesis(*ADIOS), hypothesis(*NOS_VEMOS), hypothesis(*HASTA_LUEGO)], hint=[*form_hints(), when(lambda result: len({tuple(one[0]) for one in result}) < len(result), 'The same hypothesis is in your result more than once.'), when(lambda result: math.isclose(result[1][1], math.log(0.28), abs_tol=0.0001) and tokens_are(ADIOS[0], NOS_VEMOS[0], HASTA_LUEGO[0])(result), "EOS after [2, 6, 10] has a probability of 0.9, and you used 1. Does each token get its own parent's state? trace_search, in section 4, shows that."), 'trace_search, in section 4, draws what your search did.'])

@test_case(points=None, hidden=False)
def test_penalty_ranks_the_pool(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.toys import farewell_model
    SOURCE = [[UNK, EOS]]
    ADIOS = ([SOS, 4, EOS], 0.32)
    NOS_VEMOS = ([SOS, 6, 10, EOS], 0.252)
    HASTA_LUEGO = ([SOS, 5, 7, EOS], 0.2)

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result)) == lists
    with rule('score = log_prob / penalty. The length is len(tokens), so it counts SOS and EOS.'):
        model, src = (farewell_model(), torch.tensor(SOURCE))
        call(beam_search, model, src, max_len=3, alpha=1.0, penalty='power').returns([hypothesis(*NOS_VEMOS, 4), hypothesis(*ADIOS, 3), hypothesis(*HASTA_LUEGO, 4)], hint=when(tokens_are(ADIOS[0], NOS_VEMOS[0], HASTA_LUEGO[0]), '[2, 4, 3] has the highest log-probability, but not the highest score.'))

@test_case(points=None, hidden=False)
def test_live_hypotheses_join_the_pool(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.toys import farewell_model
    SOURCE = [[UNK, EOS]]
    ADIOS = ([SOS, 4, EOS], 0.32)

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result)) == lists
    with rule('After max_len steps, the live hypotheses are ranked too. No EOS is added to them.'):
        call(beam_search, farewell_model(), torch.tensor(SOURCE), max_len=2, alpha=0.0).returns([hypothesis(*ADIOS), hypothesis([SOS, 6, 10], 0.28), hypothesis([SOS, 5, 7], 0.2)], hint=when(tokens_are(ADIOS[0]), 'Only the finished hypothesis is in your result. Two more were live after step 2.'))

@test_case(points=None, hidden=False)
def test_default_penalty(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call
    from nmtcourse.toys import farewell_model
    SOURCE = [[UNK, EOS]]
    ADIOS = ([SOS, 4, EOS], 0.32)
    NOS_VEMOS = ([SOS, 6, 10, EOS], 0.252)
    HASTA_LUEGO = ([SOS, 5, 7, EOS], 0.2)

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)
    with rule("The default penalty is 'gnmt', with alpha=0.6."):
        short, long = ((8 / 6) ** 0.6, (9 / 6) ** 0.6)
        call(beam_search, farewell_model(), torch.tensor(SOURCE), max_len=3).returns([hypothesis(*ADIOS, short), hypothesis(*NOS_VEMOS, long), hypothesis(*HASTA_LUEGO, long)])

@test_case(points=None, hidden=False)
def test_beam_never_shrinks(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.probes import TableModel
    SOURCE = [[UNK, EOS]]
    ONE_ENDS_EARLY = {(SOS,): {4: 0.6, EOS: 0.4}, (SOS, 4): {5: 0.55, 6: 0.45}, (SOS, 4, 5): {6: 0.6, 7: 0.4}}

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result)) == lists
    with rule('The beam never shrinks. Here [SOS, EOS] ends in step 1, and step 2 still keeps two.'):
        model = TableModel(ONE_ENDS_EARLY, vocab_size=8)
        call(beam_search, model, torch.tensor(SOURCE), beam_size=2, alpha=0.0).returns([hypothesis([SOS, EOS], 0.4), hypothesis([SOS, 4, 6, EOS], 0.27)], hint=when(tokens_are([SOS, EOS], [SOS, 4, 5, 6, EOS]), 'You lost [2, 4, 6]. Step 2 must keep it, together with [2, 4, 5].'))

@test_case(points=None, hidden=False)
def test_finished_are_not_replaced(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.probes import TableModel
    SOURCE = [[UNK, EOS]]
    THIRD_PLACE = {(SOS,): {4: 0.55, 5: 0.45}, (SOS, 4): {EOS: 0.6, 6: 0.4}, (SOS, 5): {6: 0.6, 7: 0.4}, (SOS, 5, 6): {4: 0.6, 5: 0.4}}

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result)) == lists
    with rule('A step keeps beam_size candidates. If one of them ends in EOS, no other takes its place.'):
        model = TableModel(THIRD_PLACE, vocab_size=8)
        call(beam_search, model, torch.tensor(SOURCE), beam_size=2, alpha=0.0).returns([hypothesis([SOS, 4, EOS], 0.33), hypothesis([SOS, 5, 6, 4, EOS], 0.162)], hint=when(tokens_are([SOS, 4, EOS], [SOS, 4, 6, EOS]), '[2, 4, 6] is third in step 2, so a beam of 2 must drop it.'))

@test_case(points=None, hidden=False)
def test_only_kept_candidates_finish(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.probes import TableModel
    SOURCE = [[UNK, EOS]]
    EOS_IS_DROPPED = {(SOS,): {4: 0.55, 5: 0.45}, (SOS, 4): {6: 0.6, 7: 0.4}, (SOS, 5): {6: 0.6, EOS: 0.4}, (SOS, 4, 6): {4: 0.52, 5: 0.48}, (SOS, 5, 6): {4: 0.6, 5: 0.4}}

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result)) == lists
    with rule('A candidate that ends in EOS is finished only if it is among the best beam_size.'):
        model = TableModel(EOS_IS_DROPPED, vocab_size=8)
        call(beam_search, model, torch.tensor(SOURCE), beam_size=2, alpha=0.0).returns([hypothesis([SOS, 4, 6, 4, EOS], 0.1716), hypothesis([SOS, 5, 6, 4, EOS], 0.162)], hint=when(tokens_are([SOS, 5, EOS], [SOS, 4, 6, 4, EOS]), '[2, 5, 3] is fourth in step 2, so a beam of 2 must drop it.'))

@test_case(points=None, hidden=False)
def test_a_late_hypothesis_can_win(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.probes import TableModel
    SOURCE = [[UNK, EOS]]
    LATE_WINNER = {(SOS,): {EOS: 0.55, 4: 0.45}, (SOS, 4): {EOS: 0.7, 5: 0.3}, **{(SOS, 4) + (5,) * count: {5: 1.0} for count in range(1, 6)}}

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result)) == lists
    with rule('The search goes on while a hypothesis is live. The penalty can still make that one win.'):
        model, src = (TableModel(LATE_WINNER, vocab_size=8), torch.tensor(SOURCE))
        call(beam_search, model, src, beam_size=2, max_len=7, alpha=1.0, penalty='power').returns([hypothesis([SOS, 4, 5, 5, 5, 5, 5, 5], 0.135, 8), hypothesis([SOS, EOS], 0.55, 2)], hint=when(tokens_are([SOS, EOS], [SOS, 4, EOS]), 'The winner is missing. After step 2, [2, 4, 5] is live and in last place. It grows until max_len, and then it has the highest score.'))

@test_case(points=None, hidden=False)
def test_logits_are_not_log_probabilities(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import torch
    from nmtcourse import EOS, SOS
    from nmtcourse.checks import call, when
    from nmtcourse.probes import ScriptedModel

    def is_above_zero(result):
        tokens, log_prob, _ = result[0]
        return len(tokens) > 0 and log_prob > 0
    with rule('log_prob is a sum of log_softmax values. The model is ScriptedModel(8, 93, eos_bias=-9).'):
        model, src = (ScriptedModel(8, 93, eos_bias=-9), torch.tensor([[4, 5, EOS]]))
        call(beam_search, model, src, beam_size=2, max_len=3, alpha=0.0).returns([([SOS, 4, 7, 5], -1.91538, -1.91538), ([SOS, 4, 7, 4], -2.93662, -2.93662)], hint=when(is_above_zero, "A log-probability is never above 0. This model's logits are not log-probabilities."))

@test_case(points=None, hidden=False)
def test_beam_wider_than_vocabulary(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.probes import TableModel
    SOURCE = [[UNK, EOS]]

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result)) == lists
    with rule('With fewer candidates than beam_size, all are kept. Here there are five.'):
        chances = {0: 0.05, 1: 0.1, 2: 0.15, 3: 0.3, 4: 0.4}
        model = TableModel({(SOS,): chances}, vocab_size=5)
        call(beam_search, model, torch.tensor(SOURCE), beam_size=8, max_len=1, alpha=0.0).returns([hypothesis([SOS, token], chances[token]) for token in (4, 3, 2, 1, 0)], hint=[when(lambda result: len(result) > 5, 'There are only five candidates.'), when(tokens_are([SOS, 4], [SOS, EOS], [SOS, UNK]), 'PAD, UNK and SOS are candidates too.')])

@test_case(points=None, hidden=False)
def test_tied_hypotheses(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call, when
    from nmtcourse.ties import ORDERS, tie_order
    from nmtcourse.toys import coin_model
    SOURCE = [[UNK, EOS]]

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)

    def tokens_are(*lists):
        """A test of whether a result's hypotheses have these tokens, in this order."""
        return lambda result: tuple((list(one[0]) for one in result)) == lists
    with rule('On coin_model(), the lower token list wins a tie, whatever order topk gives.'):
        for order in ORDERS:
            with tie_order(order):
                call(beam_search, coin_model(), torch.tensor(SOURCE), beam_size=2, alpha=0.0).returns([hypothesis([SOS, 4, 4, 4, EOS], 0.25), hypothesis([SOS, 5, 4, 4, EOS], 0.25)], hint=when(tokens_are([SOS, 5, 4, 4, EOS], [SOS, 5, 4, 5, EOS]), "In a tie, compare the whole token lists. The parents' order does not matter."))

@test_case(points=None, hidden=False)
def test_how_the_model_is_run(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import torch
    from nmtcourse import EOS, UNK
    from nmtcourse.checks import call, expect
    from nmtcourse.toys import farewell_model
    SOURCE = [[UNK, EOS]]
    with rule('It encodes once, and the model always runs in evaluation mode with autograd off.'):
        model = farewell_model().train()
        call(beam_search, model, torch.tensor(SOURCE), max_len=3).result()
        expect('the number of calls of encode', model.count('encode'), 1)
        expect('whether it ran in training mode', any((use.training for use in model.calls)), False)
        expect('whether it ran with autograd on', any((use.grad_enabled for use in model.calls)), False)

@test_case(points=None, hidden=False)
def test_search_device(beam_search):
    from nmtcourse.checks import require, rule
    require(beam_search=beam_search)
    import math
    import torch
    from nmtcourse import EOS, SOS, UNK
    from nmtcourse.checks import call
    from nmtcourse.devices import second_device
    from nmtcourse.toys import farewell_model
    SOURCE = [[UNK, EOS]]
    ADIOS = ([SOS, 4, EOS], 0.32)
    HASTA_LUEGO = ([SOS, 5, 7, EOS], 0.2)

    def hypothesis(tokens, probability, divisor=1.0):
        return (tokens, math.log(probability), math.log(probability) / divisor)
    with rule('It works when the model and src are on a GPU (simulated here). Make new tensors there.'):
        with second_device() as device:
            model, src = (farewell_model().to(device), torch.tensor(SOURCE).to(device))
            call(beam_search, model, src, beam_size=2, alpha=0.0).returns([hypothesis(*ADIOS), hypothesis(*HASTA_LUEGO)])
