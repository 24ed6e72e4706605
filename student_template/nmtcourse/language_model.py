"""Put the weights of a public language model, such as SmolLM2, into your own Transformer.

The tokens are numbered again, so that the course's decoders work on it. SOS is the token with which
every prompt ends, and EOS is the one with which the model ends its answer.

This needs the `transformers` library. Grading never does.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, SupportsInt

import torch
from torch import Tensor, nn

from nmtcourse.errors import InputError
from nmtcourse.pretrained import TokenMap
from nmtcourse.tokens import EOS

# Our names for the weights of a block, and the library's.
_IN_A_BLOCK = {
    "attention_scale": "input_layernorm.weight",
    "attention.query.weight": "self_attn.q_proj.weight",
    "attention.key.weight": "self_attn.k_proj.weight",
    "attention.value.weight": "self_attn.v_proj.weight",
    "attention.output.weight": "self_attn.o_proj.weight",
    "feed_scale": "post_attention_layernorm.weight",
    "gate.weight": "mlp.gate_proj.weight",
    "up.weight": "mlp.up_proj.weight",
    "down.weight": "mlp.down_proj.weight",
}
_SETTINGS_OF_OURS = {
    "model_type": "llama",
    "hidden_act": "silu",
    "rms_norm_eps": 1e-5,
    "tie_word_embeddings": True,
    "attention_bias": False,
    "mlp_bias": False,
    "rope_type": "default",
}


class LanguageModel:
    """`model` is your class with the public weights. `library_model` is the library's own."""

    def __init__(
        self,
        name: str | Path,
        transformer: Callable[..., nn.Module],
        device: torch.device | str | None = None,
    ) -> None:
        """`name` is a folder or a name on Hugging Face. The first use of a name downloads it."""
        self.library_model, self._tokenizer = _read(str(name))
        self._tokens = self._token_map()
        self.model = transformer(*sizes_of(self.library_model.config))
        weights = weights_of(self.library_model)
        weights["embedding.weight"] = weights["embedding.weight"][self._tokens.theirs]
        self.model.load_state_dict(weights)
        self.model.to(device).eval()

    def prompt(self, *turns: str) -> list[int]:
        """The source for a conversation: a question, its answer, and so on. The last is a question.

        The prompt's last token is left out. It is SOS, which a decoder feeds first.
        """
        return [self._tokens.ours[id] for id in self._their_prompt(turns)[:-1]]

    def answer(self, ids: Iterable[SupportsInt]) -> str:
        """The first line of what a decoder returned."""
        theirs = [self._tokens.theirs[id] for id in list(map(int, ids))[1:] if id != EOS]
        text: str = self._tokenizer.decode(theirs, skip_special_tokens=True)
        return text.strip().partition("\n")[0]

    @torch.no_grad()
    def library_logits(self, ids: Sequence[int]) -> Tensor:
        """Float[V], on the CPU: the library's own logits for the token after these, by our ids."""
        theirs = torch.tensor([[self._tokens.theirs[id] for id in ids]])
        logits: Tensor = self.library_model(theirs).logits[0, -1]
        return logits[self._tokens.theirs]

    def _their_prompt(self, turns: Sequence[str]) -> list[int]:
        roles = ("user", "assistant")
        chat = [{"role": roles[number % 2], "content": turn} for number, turn in enumerate(turns)]
        text = self._tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        return list(self._tokenizer(text, add_special_tokens=False).input_ids)

    def _token_map(self) -> TokenMap:
        """PAD is never read, so it must be a token that no prompt holds. So is UNK."""
        frame, end = self._their_prompt(["?", "?", "?"]), self._tokenizer.eos_token_id
        spare = sorted(set(self._tokenizer.added_tokens_decoder) - {*frame, end})
        if len(spare) < 2:
            raise InputError("This model has no two spare tokens that could be PAD and UNK.")
        size = self.library_model.config.vocab_size
        return TokenMap(size, pad=spare[-1], unknown=spare[-2], start=frame[-1], end=end)


def sizes_of(config: Any) -> tuple[int, int, int, int, int, int, float]:
    """The arguments of our Transformer, from the library's settings of a Llama model."""
    return (
        config.vocab_size,
        config.hidden_size,
        config.num_attention_heads,
        config.num_key_value_heads,
        config.intermediate_size,
        config.num_hidden_layers,
        float(_settings(config)["rope_theta"]),
    )


def weights_of(llama: Any) -> dict[str, Tensor]:
    """The weights of the library's Llama model, by our names."""
    names = {"embedding.weight": "embed_tokens.weight", "final_scale": "norm.weight"}
    for n in range(llama.config.num_hidden_layers):
        names |= {f"blocks.{n}.{ours}": f"layers.{n}.{its}" for ours, its in _IN_A_BLOCK.items()}
    weights = llama.model.state_dict()
    return {ours: weights[its] for ours, its in names.items()}


def _settings(config: Any) -> dict[str, Any]:
    """In one dict. Release 5 of the library has moved those of the rotation."""
    settings = config.to_dict()
    rotation = settings.get("rope_parameters") or settings.get("rope_scaling") or {}
    return {"rope_type": "default", **settings, **rotation}


def _read(name: str) -> tuple[Any, Any]:
    try:
        from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
    except ImportError as error:
        raise InputError("Install the library first: %pip install 'transformers>=4.56'") from error
    try:
        _require_our_design(name, AutoConfig.from_pretrained(name))  # Before the large download.
        tokenizer = AutoTokenizer.from_pretrained(name)
        if not tokenizer.chat_template:
            raise InputError(f"{name} is not made for chat. Use its Instruct version.")
        return AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32), tokenizer
    except InputError:
        raise
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"{name} cannot be loaded. The library says: {reason}") from error


def _require_our_design(name: str, config: Any) -> None:
    settings = _settings(config)
    for setting, ours in _SETTINGS_OF_OURS.items():
        if settings.get(setting) != ours:
            raise InputError(
                f"{name} is not built like your Transformer. Its {setting} is "
                f"{settings.get(setting)!r}, and yours is {ours!r}. Use a SmolLM2 model."
            )
    if config.head_dim * config.num_attention_heads != config.hidden_size:
        raise InputError(f"{name} is not built like your Transformer. Its E is not dim / heads.")
