"""Models that are small enough to understand completely, for worked examples and public checks."""

from nmtcourse.errors import InputError
from nmtcourse.probes import TableModel
from nmtcourse.resources import data_dir
from nmtcourse.scripts import Tokens
from nmtcourse.tokens import EOS, SOS
from nmtcourse.vocab import WordVocabulary

FAREWELLS = WordVocabulary(["Adiós", "Hasta", "Nos", "luego", "mañana", "pronto", "vemos"])
ADIOS, HASTA, NOS, LUEGO, MANANA, PRONTO, VEMOS = range(EOS + 1, len(FAREWELLS))
FAREWELLS_WITH_ENGLISH = [
    *FAREWELLS.pieces[:ADIOS],
    "Adiós\n(goodbye)",
    "Hasta\n(until)",
    "Nos\n(us)",
    "luego\n(later)",
    "mañana\n(tomorrow)",
    "pronto\n(soon)",
    "vemos\n(we see)",
]

# A tiny GRU that was trained on these model-written pairs, and no others, until it knew them.
MEMORISED_MODEL = data_dir() / "memorised.safetensors"
MEMORISED_PAIRS = [
    ("The blue kettle is mine.", "El hervidor azul es mío."),
    ("We sell pears on Mondays.", "Vendemos peras los lunes."),
    ("Your parrot talks too much.", "Tu loro habla demasiado."),
    ("I lost the green folder.", "Perdí la carpeta verde."),
    ("The lighthouse is closed today.", "El faro está cerrado hoy."),
    ("She paints very small boats.", "Ella pinta barcos muy pequeños."),
    ("Where is my other slipper?", "¿Dónde está mi otra zapatilla?"),
    ("They planted seven lemon trees.", "Plantaron siete limoneros."),
    ("This soup needs more pepper.", "Esta sopa necesita más pimienta."),
    ("My neighbor repairs old clocks.", "Mi vecino repara relojes antiguos."),
    ("The tram stops at the market.", "El tranvía para en el mercado."),
    ("Do you have a red pencil case?", "¿Tienes un estuche rojo?"),
]


def farewell_model() -> TableModel:
    """Says goodbye in Spanish, whatever the source. Its likeliest first word is not its best."""
    rows: dict[Tokens, dict[int, float]] = {
        (SOS,): {HASTA: 0.40, ADIOS: 0.32, NOS: 0.28},
        (SOS, HASTA): {LUEGO: 0.5, PRONTO: 0.3, MANANA: 0.2},
        (SOS, NOS): {VEMOS: 1.0},
        (SOS, NOS, VEMOS): {EOS: 0.9, PRONTO: 0.1},
    }
    return TableModel(rows, len(FAREWELLS))


def check_children(parents: object, tokens: object, rows: int) -> None:
    """Whether these can continue a state of `farewell_model` that has `rows` rows."""
    if not (
        isinstance(parents, list) and isinstance(tokens, list) and len(parents) == len(tokens) > 0
    ):
        raise InputError("Give two lists of the same length: one parent row for each new token.")
    for name, values, count in (("row", parents, rows), ("token", tokens, len(FAREWELLS))):
        if wrong := [value for value in values if value not in range(count)]:
            raise InputError(
                f"There is no {name} {wrong[0]!r}. They are numbered 0 to {count - 1}."
            )


def coin_model() -> TableModel:
    """Mostly tosses a coin between tokens 4 and 5, so that hypotheses tie exactly."""
    toss, sure = {4: 0.5, 5: 0.5}, {4: 1.0}
    rows: dict[Tokens, dict[int, float]] = {
        (SOS,): toss,
        (SOS, 4): toss,
        (SOS, 5): sure,
        (SOS, 4, 4): sure,
        (SOS, 5, 4): toss,
    }
    return TableModel(rows, vocab_size=6)
