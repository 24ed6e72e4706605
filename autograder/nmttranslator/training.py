"""Train a translator with the reference `train_epoch`, saving after each epoch."""

import hashlib
import math
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import torch
from filelock import FileLock, Timeout
from tqdm import tqdm

from nmtcourse import Batch
from nmtcourse.checkpoint import save_checkpoint, state_path
from nmtcourse.corpora import Corpus
from nmtcourse.errors import InputError
from nmtcourse.models import ARCHITECTURES, Seq2Seq
from nmtcourse.tensorfile import read_tensors, write_tensors
from nmtcourse.vocab import SubwordVocabulary
from nmtsolutions.training import evaluate_loss, train_epoch
from nmttranslator.aids import Aided, rate_factor
from nmttranslator.batching import MAX_TOKENS, make_batches, short_pairs, vary

STATE_KIND, STATE_VERSION = "training state", 1


class Recipe(msgspec.Struct, frozen=True):
    """All that decides the result, apart from the corpus. `sizes` go to the model's constructor."""

    architecture: str = "transformer"
    sizes: dict[str, int] = {}
    vocab_size: int = 5000
    dropout: float = 0.1
    epochs: int = 15
    batch_tokens: int = 2000
    learning_rate: float = 0.002
    weight_decay: float = 0.1
    label_smoothing: float = 0.1
    bfloat16: bool = False
    seed: int = 0


class Epoch(msgspec.Struct, frozen=True):
    """Losses are per target token, without smoothing."""

    number: int
    train_loss: float
    validation_loss: float
    seconds: float


@contextmanager
def reserved(out: Path) -> Iterator[None]:
    """Keep other runs from writing to `out`. The lock ends with the process, however that ends."""
    if out.is_dir():
        raise InputError(f"{out} is a folder: name the model's file, such as model.safetensors")
    out.parent.mkdir(parents=True, exist_ok=True)
    path = out.with_name(f".{out.name}.lock")
    try:
        held = FileLock(path).acquire(timeout=0)
    except Timeout as error:
        raise InputError(
            f"another `nmtkit train` is writing {out}: wait for it, or choose another --out"
        ) from error
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows deletes no open file.
                path.unlink()


def _new_model(recipe: Recipe, vocab_size: int) -> Seq2Seq:
    architecture = ARCHITECTURES[recipe.architecture]
    try:
        return architecture(vocab_size, dropout=recipe.dropout, **recipe.sizes)
    except ValueError as error:
        raise InputError(str(error)) from error


def _new_optimizer(model: Seq2Seq, weight_decay: float) -> torch.optim.Optimizer:
    """AdamW, which shrinks the matrices but not the biases and gains."""
    weights = list(model.parameters())
    groups = [
        {"params": [w for w in weights if w.dim() > 1], "weight_decay": weight_decay},
        {"params": [w for w in weights if w.dim() == 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)


class Trainer:
    """A run that writes its model to `out`, and carries on if it finds its own state beside it."""

    def __init__(self, corpus: Corpus, recipe: Recipe, out: Path, device: torch.device) -> None:
        if not corpus.train or not corpus.validation:
            raise InputError(
                "this corpus leaves nothing to train or validate on. A corpus of your own needs at"
                " least 10 different source sentences, and the phrasebook is for testing only"
            )
        self.corpus, self.recipe, self.out = corpus, recipe, out
        self.state_path = state_path(out)
        self.history: list[Epoch] = []
        sentences = (sentence for pair in corpus.train for sentence in pair)
        self.vocab = SubwordVocabulary.build(sentences, recipe.vocab_size)
        self.train, self.validation = (short_pairs(pairs, self.vocab) for pairs in corpus[:2])
        if 2 * len(self.train) < len(corpus.train) or not self.validation:
            raise InputError(
                f"only {len(self.train):,} of the {len(corpus.train):,} training pairs, and"
                f" {len(self.validation):,} of the {len(corpus.validation):,} validation pairs,"
                f" have at most {MAX_TOKENS} tokens on each side: give a sentence a line"
            )
        torch.manual_seed(recipe.seed)
        self.model = _new_model(recipe, len(self.vocab)).to(device)
        self.optimizer = _new_optimizer(self.model, recipe.weight_decay)
        if self.state_path.exists():
            self._restore()

    def epochs(self) -> Iterator[Epoch]:
        """Run the epochs that are left, yielding each once it is safely on disk."""
        recipe = self.recipe
        validation = make_batches(
            self.validation, self.vocab, recipe.batch_tokens, random.Random(0)
        )
        if self.history:
            self._save_model()  # The run may have been stopped between its two files.
        for number in range(len(self.history) + 1, recipe.epochs + 1):
            started = time.monotonic()
            # Seeded by the epoch, so that a resumed run does just what an unbroken one would.
            rng = random.Random(f"{recipe.seed} {number}")
            torch.manual_seed(rng.getrandbits(63))
            pairs = list(vary(self.train, rng))
            batches = make_batches(pairs, self.vocab, recipe.batch_tokens, rng)
            losses = self._train(number, batches), evaluate_loss(self.model, validation)
            if not all(map(math.isfinite, losses)):
                raise InputError(f"training diverged in epoch {number}: lower --learning-rate")
            self.history.append(Epoch(number, *losses, time.monotonic() - started))
            # The state goes first: a model with no state beside it counts as finished.
            self._save_state()
            self._save_model()
            yield self.history[-1]
        self.state_path.unlink()

    def _train(self, number: int, batches: list[Batch]) -> float:
        recipe = self.recipe
        progress = (
            (number - 1 + (i + 0.5) / len(batches)) / recipe.epochs for i in range(len(batches))
        )
        bar = tqdm(
            desc=f"epoch {number}/{recipe.epochs}",
            total=len(batches),
            unit="batch",
            leave=False,
            disable=None,
        )

        def before_update(*_: object) -> None:
            rate = recipe.learning_rate * rate_factor(next(progress))
            for group in self.optimizer.param_groups:
                group["lr"] = rate
            bar.update()

        with bar, self.optimizer.register_step_pre_hook(before_update):
            aided = Aided(self.model, recipe.label_smoothing, recipe.bfloat16)
            return train_epoch(aided, batches, self.optimizer)

    def _identity(self) -> dict[str, object]:
        corpus = hashlib.sha256(msgspec.json.encode(self.corpus.train)).hexdigest()
        return {**msgspec.structs.asdict(self.recipe), "corpus": corpus}

    def _save_model(self) -> None:
        epochs = len(self.history), self.recipe.epochs
        save_checkpoint(self.out, self.model, self.vocab, half=True, epochs=epochs)

    def _save_state(self) -> None:
        tensors = dict(self.model.state_dict())
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": value for name, value in moments.items()}
        about = {"run": self._identity(), "history": msgspec.to_builtins(self.history)}
        write_tensors(self.state_path, STATE_KIND, STATE_VERSION, tensors, about)

    def _restore(self) -> None:
        tensors, about = read_tensors(self.state_path, STATE_KIND, STATE_VERSION)
        changed = [key for key, value in self._identity().items() if about["run"][key] != value]
        if changed:
            raise InputError(
                f"{self.state_path} is from an unfinished run with another {', '.join(changed)}."
                " Repeat that run's command to carry on, or delete the file to start again"
            )
        state = self.optimizer.state_dict()
        for key in [key for key in tensors if key.startswith("optimizer/")]:
            _, index, name = key.split("/")
            state["state"].setdefault(int(index), {})[name] = tensors.pop(key)
        self.optimizer.load_state_dict(state)
        self.model.load_state_dict(tensors)
        self.history = msgspec.convert(about["history"], list[Epoch])
