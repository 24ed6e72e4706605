"""How to cut a language into words for BLEU."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

# Scripts that put no spaces between words, by the first word of their letters' Unicode names.
_UNSPACED = ("HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


def tokenizer_for(references: Iterable[str]) -> str:
    """The name of a sacrebleu tokenizer: "zh" for Chinese, "char" for other scripts without
    spaces, and else the usual "13a". A script counts if it has a tenth of the letters.
    """
    letters = Counter(filter(str.isalpha, "".join(references)))
    scripts: Counter[str] = Counter()
    for letter, count in letters.items():
        scripts[unicodedata.name(letter, "").partition(" ")[0]] += count
    if sum(scripts[script] for script in _UNSPACED) > letters.total() / 10:
        return "char"
    return "zh" if scripts["CJK"] > letters.total() / 10 else "13a"
