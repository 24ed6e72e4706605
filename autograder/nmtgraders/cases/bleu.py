from msgspec.structs import replace

from nmtkit.checks import Case, Draw, call, family

Sentence = list[str]
_WORDS = "el la un una y de en no sol mar pan luz ve va da es hoy ya mi tu".split()  # noqa: SIM905
_STRAYS = ["uf", "<unk>", "<pad>", "</s>", "!"]  # In no reference, and tokens like any other.


def _words(draw: Draw, length: int, kinds: int) -> Sentence:
    """The fewer kinds of word, the more repeats."""
    return draw.choices(_WORDS[:kinds], k=length)


def _distinct(draw: Draw, length: int) -> Sentence:
    return draw.sample(_WORDS, length)


def _counts(tokens: Sentence, n: int) -> Case:
    return Case(f"ngram_counts(tokens, {n})", {"tokens": str(tokens)})


@family(4)
def distinct_ngrams(draw: Draw) -> Case:
    n = draw.in_turn(2, 1, 3, 5)
    return _counts(_distinct(draw, n + 2), n)


@family(4)
def repeated_ngrams(draw: Draw) -> Case:
    first, second = _distinct(draw, 2)
    run, seesaw = [first] * 4 + [second], [first, second] * 3
    return _counts(*draw.in_turn((run, 2), (seesaw, 1), (seesaw, 3), (_words(draw, 8, 2), 2)))


@family(5)
def short_sentences(draw: Draw) -> Case:
    length, n = draw.in_turn((2, 3), (3, 3), (0, 1), (2, 5), (3, 5))
    return _counts(_distinct(draw, length), n)


@family(3)
def untouched_tokens(draw: Draw) -> Case:
    a, b = _distinct(draw, 2)
    tokens = draw.in_turn(
        [a.title(), b, a, b], [f"{a} {b}", a, f"{b} {a}"], [a, ",", f"{a}.", "<s>"]
    )
    return _counts(tokens, 2)


def _precision(hypothesis: Sentence, references: list[Sentence], n: int) -> Case:
    variables = {"hypothesis": str(hypothesis), "references": str(references)}
    return Case(f"modified_precision(hypothesis, references, {n})", variables)


def _garbled(draw: Draw, reference: Sentence, length: int, intact: int = 4) -> Sentence:
    """The reference's first `intact` words, a wrong one, and then mostly right ones."""
    rest = [word if draw.random() < 0.75 else draw.choice(_STRAYS) for word in reference * 2]
    return [*reference[:intact], draw.choice(_STRAYS), *rest[intact + 1 :]][:length]


@family(4)
def plain_precisions(draw: Draw) -> Case:
    reference = _distinct(draw, draw.randint(7, 9))
    strays = draw.sample(_STRAYS, draw.randint(1, 2))
    return _precision(reference[1:5] + strays, [reference], draw.in_turn(1, 2, 3, 4))


@family(5)
def clipped_precisions(draw: Draw) -> Case:
    n = draw.in_turn(1, 2)
    gram, other = _distinct(draw, n), draw.choice(_STRAYS)
    said, allowed = draw.in_turn((4, 2), (3, 1), (2, 4), (5, 3), (3, 1))
    return _precision([*gram, other] * said, [[*gram, "."] * allowed], n)


@family(5)
def several_references(draw: Draw) -> Case:
    """Each reference is the most generous for another word, and together they have too many."""
    a, b, c = _distinct(draw, 3)
    references = [[a] * 2 + [b, c], [a, *[b] * 3], [c, c, a]][: draw.in_turn(2, 3)]
    hypothesis = [a] * draw.randint(3, 4) + [b] * draw.randint(3, 5) + [c] * 2
    if draw.number == 3:  # The worst of three comes first here, and last in the other case.
        references.reverse()
    elif draw.number != 1:
        draw.shuffle(references)
    if draw.number == 4:  # The generous ones come last of many.
        references = [_words(draw, 1, 20) for _ in range(9)] + references
    return _precision(hypothesis, references, draw.in_turn(1, 1, 2))


@family(5)
def short_precisions(draw: Draw) -> Case:
    words = _distinct(draw, 4)
    case: Case = draw.in_turn(
        _precision(words[:2], [words], 3),
        _precision([], [words], 1),
        _precision(words[:1], [words], 4),
        _precision(words, [words[:1], words[1:]], 2),
        _precision(words, [words[:2]], 3),
    )
    return case


def _closest(draw: Draw, hyp_len: int, lengths: list[int]) -> Case:
    references = [_words(draw, length, 20) for length in lengths]
    return Case(f"closest_ref_length({hyp_len}, references)", {"references": str(references)})


@family(8)
def nearest_lengths(draw: Draw) -> Case:
    h = draw.randint(5, 8)
    offsets = draw.in_turn(
        [3, -1, -3], [-2, 1, 3], [2], [-1, 2, 0], [-2, -4], [4, 1 - h], [h + 1, -h], [*[4] * 9, 1]
    )
    return _closest(draw, 0 if draw.number == 5 else h, [h + offset for offset in offsets])


@family(4)
def tied_lengths(draw: Draw) -> Case:
    h = draw.randint(5, 7)
    offsets = draw.in_turn([1, -1], [-2, 2], [2, -4, -2, 3], [-3, -1, 1])
    return _closest(draw, h, [h + offset for offset in offsets])


def _brevity(hyp_len: int, ref_len: int) -> Case:
    return Case(f"brevity_penalty({hyp_len}, {ref_len})")


@family(4)
def too_short(draw: Draw) -> Case:
    hyp_len = draw.in_turn(draw.randint(4, 30), draw.randint(31, 90), 1, draw.randint(300, 900))
    return _brevity(hyp_len, hyp_len + draw.in_turn(draw.randint(2, 4), 1, draw.randint(1, 4), 40))


@family(5)
def long_enough(draw: Draw) -> Case:
    n = draw.randint(3, 60)
    return _brevity(*draw.in_turn((n + 1, n), (n, n), (2 * n, n), (n, 0), (n - 1, n)))


@family(4)
def empty_hypotheses(draw: Draw) -> Case:
    n = draw.randint(2, 60)
    return _brevity(*draw.in_turn((0, n), (0, 0), (0, 1), (n, n)))


def _bleu(corpus: list[tuple[Sentence, list[Sentence]]], *weights: str) -> Case:
    variables = {
        "hypotheses": str([hypothesis for hypothesis, _ in corpus]),
        "references": str([references for _, references in corpus]),
    }
    return Case(call("corpus_bleu", "hypotheses", "references", *weights), variables)


def _pair(
    draw: Draw, hyp_len: int, *ref_lens: int, intact: int = 4
) -> tuple[Sentence, list[Sentence]]:
    """A hypothesis that follows the first reference. By default that is equally long."""
    references = [_distinct(draw, length) for length in ref_lens or [hyp_len]]
    return _garbled(draw, references[0], hyp_len, intact), references


@family(4)
def one_sentence(draw: Draw) -> Case:
    hypothesis, references = _pair(draw, draw.randint(6, 9))
    stutter = hypothesis[:4] + hypothesis[:2], [references[0][:6]]
    perfect = references[0], references
    return _bleu([draw.in_turn((hypothesis, references), stutter, perfect, _pair(draw, 7))])


@family(5)
def several_sentences(draw: Draw) -> Case:
    corpus = [_pair(draw, 5), _pair(draw, 9, intact=draw.in_turn(6, 1)), _pair(draw, 6, intact=2)]
    if draw.number == 4:  # Past 256, `is` no longer takes equal numbers for the same.
        small = _bleu(corpus[:2])
        return Case(small.call, {name: f"{text} * 129" for name, text in small.variables.items()})
    twice = corpus[:1] * (draw.number == 3)
    return _bleu(draw.sample(corpus, 3) + twice if draw.number > 1 else corpus[:2])


@family(4)
def brief_corpora(draw: Draw) -> Case:
    lengths = draw.in_turn([(6, 9)], [(5, 9), (7, 6)], [(8, 5), (5, 7)], [(6, 7), (5, 9)])
    # A reference of the hypothesis's own length, with no match, takes only the penalty away.
    equally_long = "[[*refs, ['?'] * len(one)] for one, refs in zip(hypotheses, references)]"
    clues = {"without the penalty": f"corpus_bleu(hypotheses, {equally_long})"}
    return replace(_bleu([_pair(draw, *pair) for pair in lengths]), clues=clues)


@family(5)
def many_references(draw: Draw) -> Case:
    """The closest length is not the first, the shortest or the mean, and sometimes ties."""
    lengths = draw.in_turn(
        [(7, 10, 8, 4)],
        [(6, 8, 4), (5, 9)],
        [(6, 9, 7), (7, 4, 8, 11)],
        [(6, 5, 7), (5, 8, 9)],
        [(6, 7, 9)],
    )
    corpus = [_pair(draw, *sentence) for sentence in lengths]
    hypothesis, references = corpus[0]
    hypothesis[-2:] = references[1][:2]  # So that a later reference has something to give.
    return _bleu(corpus)


@family(6)
def other_weights(draw: Draw) -> Case:
    weights = draw.in_turn(
        "(0.5, 0.5)",
        "weights=(0.5, 0.25, 0.125, 0.125)",
        "weights=(1.0,)",
        "weights=(0.125, 0.125, 0.125, 0.125, 0.25, 0.25)",
        "(0.125, 0.25, 0.625)",
        "(0.4, 0.3, 0.2, 0.1)",  # In floating point their sum is a hair under 1.
    )
    return _bleu([_pair(draw, draw.randint(8, 10), intact=6)], weights)


@family(5)
def zero_weights(draw: Draw) -> Case:
    weights, length, intact = draw.in_turn(
        ("(1, 0, 0, 0)", 3, 1),
        ("(0.5, 0.5, 0.0, 0.0)", 4, 2),
        ("(0.0, 1.0)", 6, 3),
        ("(0.5, 0.0, 0.5, 0.0)", 5, 3),
        ("(0, 0, 0, 1)", 7, 5),
    )
    return _bleu([_pair(draw, length, intact=intact)], f"weights={weights}")


@family(8)
def nothing_matches(draw: Draw) -> Case:
    words = _distinct(draw, 6)
    case: Case = draw.in_turn(
        _bleu([_pair(draw, 5, intact=3)]),
        _bleu([(words[:3], [words[:3]])]),
        _bleu([]),
        _bleu([([], [words])]),
        _bleu([(words[::-1], [words])], "(0.9921875, 0.0078125)"),  # Any smoothing shows here.
        _bleu([(draw.sample(_STRAYS, 3), [words])], "(1.0,)"),
        _bleu([(words[:2], [words[:2]]), (words[2:5], [words[2:5]])]),
        _bleu([_pair(draw, 6)]),  # So that always answering 0 is not enough.
    )
    return case


@family(3)
def short_among_long(draw: Draw) -> Case:
    words = _distinct(draw, 3)
    short = draw.in_turn((words[:2], [words[:2]]), ([], [words]), (words[:1], [words]))
    return _bleu(draw.sample([_pair(draw, 7), short], 2))


@family(5)
def mismatched_corpora(draw: Draw) -> Case:
    counts = draw.in_turn((2, 1), (1, 2), (0, 1), (1, 0), (2, 2))
    hypotheses, references = zip(*(_pair(draw, 5) for _ in range(2)), strict=True)
    variables = {
        "hypotheses": str(list(hypotheses[: counts[0]])),
        "references": str(list(references[: counts[1]])),
    }
    raises = "" if counts[0] == counts[1] else "ValueError"
    return Case("corpus_bleu(hypotheses, references)", variables, raises=raises)
