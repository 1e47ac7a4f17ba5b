"""Continues a prompt with GPT-2, from its published weights. The model is plain NumPy.

Needs `pip install tokenizers huggingface_hub`. The default model is a download of 350 MB.
"""

import argparse
import importlib
import itertools
import json
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import plait as np

DEFAULT_MODEL = "distilbert/distilgpt2"
MODEL_FILES = ("config.json", "model.safetensors", "tokenizer.json")


def gelu(x: np.ndarray) -> np.ndarray:
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def softmax(x: np.ndarray) -> np.ndarray:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


class GPT2:
    """Reads a text a few tokens at a time, and keeps their keys and values for those to come."""

    def __init__(self, config: dict[str, Any], weights: dict[str, np.ndarray]) -> None:
        self.config = config
        self.weights = {
            name.removeprefix("transformer."): array.astype(np.float32, copy=False)
            for name, array in weights.items()
        }
        heads = config["n_head"]
        shape = (heads, config["n_positions"], config["n_embd"] // heads)
        self.keys = [np.zeros(shape, np.float32) for _ in range(config["n_layer"])]
        self.values = [np.zeros(shape, np.float32) for _ in range(config["n_layer"])]

    def read(self, tokens: Sequence[int] | np.ndarray, start: int = 0) -> np.ndarray:
        """A state for each of `tokens`, which follow the first `start` that were read before."""
        x = self.weights["wte.weight"][np.array(tokens)]
        x = x + self.weights["wpe.weight"][start : start + x.shape[0]]
        for layer in range(self.config["n_layer"]):
            x = x + self.attend(self.normalise(x, f"h.{layer}.ln_1"), layer, start)
            hidden = gelu(self.dense(self.normalise(x, f"h.{layer}.ln_2"), f"h.{layer}.mlp.c_fc"))
            x = x + self.dense(hidden, f"h.{layer}.mlp.c_proj")
        return self.normalise(x, "ln_f")

    def logits(self, states: np.ndarray) -> np.ndarray:
        """How well each token of the vocabulary would follow each state."""
        return states @ self.weights["wte.weight"].T

    def attend(self, x: np.ndarray, layer: int, start: int) -> np.ndarray:
        count, end = x.shape[0], start + x.shape[0]
        keys, values = self.keys[layer], self.values[layer]
        heads, _, width = keys.shape
        mixed = self.dense(x, f"h.{layer}.attn.c_attn").reshape(count, 3, heads, width)
        queries, keys[:, start:end], values[:, start:end] = mixed.transpose(1, 2, 0, 3)

        scores = queries @ keys[:, :end].mT / math.sqrt(width)
        is_past = np.arange(end) <= np.arange(start, end)[:, None]
        attended = softmax(np.where(is_past, scores, -math.inf)) @ values[:, :end]
        return self.dense(attended.transpose(1, 0, 2).reshape(x.shape), f"h.{layer}.attn.c_proj")

    def dense(self, x: np.ndarray, name: str) -> np.ndarray:
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def normalise(self, x: np.ndarray, name: str) -> np.ndarray:
        centred = x - x.mean(axis=-1, keepdims=True)
        variance = (centred * centred).mean(axis=-1, keepdims=True)
        scaled = centred / np.sqrt(variance + self.config["layer_norm_epsilon"])
        return scaled * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]


def generate(
    model: GPT2, prompt: Sequence[int], count: int, temperature: float = 0, seed: int | None = None
) -> Iterator[int]:
    """The `count` tokens that follow the prompt. At temperature 0, each is the likeliest."""
    random = np.random.default_rng(seed)
    unread, start = prompt, 0
    for _ in range(count):
        logits = model.logits(model.read(unread, start)[-1])
        if temperature == 0:
            token = int(logits.argmax())
        else:
            chances = softmax(logits.astype(np.float64) / temperature)
            token = int(random.choice(len(chances), p=chances))
        yield token
        unread, start = [token], start + len(unread)


def as_text(tokens: Iterable[int], decode: Callable[[list[int]], str]) -> Iterator[str]:
    """A piece of text for each token. One that ends inside a character waits for the rest of it."""
    waiting: list[int] = []
    for token in tokens:
        waiting.append(token)
        text = decode(waiting)
        if not text.endswith("\N{REPLACEMENT CHARACTER}"):
            waiting.clear()
        yield "" if waiting else text


def find_folder(model: str) -> Path:
    """`model` if it is a folder, and otherwise a download of the model of that name."""
    if Path(model).is_dir():
        return Path(model)
    hub = importlib.import_module("huggingface_hub")
    try:
        return Path(hub.snapshot_download(model, allow_patterns=list(MODEL_FILES)))
    except (OSError, ValueError) as error:
        raise OSError(f"{model!r} is not a folder, and can't be downloaded: {error}") from error


def load_model(folder: Path) -> GPT2:
    config = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") != "gpt2":
        raise ValueError(f"{folder} holds a model of type {config.get('model_type')!r}, not 'gpt2'")
    return GPT2(config, np.load(folder / "model.safetensors"))


def load_tokenizer(folder: Path) -> Any:
    text = (folder / "tokenizer.json").read_text(encoding="utf-8")
    return importlib.import_module("tokenizers").Tokenizer.from_str(text)


def save_forward_pass(model: GPT2, path: str | Path) -> None:
    """Writes one file, by which `plait-run` takes any number of tokens to their logits."""

    def forward(tokens: np.ndarray) -> np.ndarray:
        fresh = GPT2(model.config, model.weights)  # Its empty cache needn't be saved.
        return fresh.logits(fresh.read(tokens))

    symbol, params = np.sym.trace(forward, {"tokens": np.arange(4)}, dynamic={"tokens": (0,)})
    np.sym.save(path, symbol, params)


def continue_prompt(options: argparse.Namespace) -> None:
    folder = find_folder(options.model)
    model, tokenizer = load_model(folder), load_tokenizer(folder)
    prompt = tokenizer.encode(options.prompt).ids or [model.config["bos_token_id"]]
    if len(prompt) + options.count > model.config["n_positions"]:
        raise ValueError(
            f"the prompt's {len(prompt)} tokens and {options.count} more don't fit in the model's"
            f" {model.config['n_positions']} positions"
        )

    print(options.prompt, end="", flush=True)
    start = time.perf_counter()
    tokens = generate(model, prompt, options.count, options.temperature, options.seed)
    text = itertools.takewhile(lambda token: token != model.config["eos_token_id"], tokens)
    count = 0
    for piece in as_text(text, tokenizer.decode):
        print(piece, end="", flush=True)
        count += 1
    print(flush=True)
    print(f"{count} tokens, {count / (time.perf_counter() - start):.1f} a second", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("prompt", nargs="?", default="Once upon a time", help="text to continue")
    parser.add_argument("--count", type=int, default=100, help="the most tokens to add")
    parser.add_argument("--temperature", type=float, default=0.7, help="0 takes the likeliest")
    parser.add_argument("--seed", type=int, help="makes the choices repeatable")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hugging Face name, or a folder")
    parser.add_argument("--save", metavar="FILE", help="only write the forward pass for plait-run")
    options = parser.parse_args()
    for name in ("count", "temperature", "seed"):
        if not (getattr(options, name) or 0) >= 0:
            parser.error(f"--{name} must be 0 or more")
    try:
        if options.save:
            save_forward_pass(load_model(find_folder(options.model)), options.save)
        else:
            continue_prompt(options)
    except ModuleNotFoundError as error:
        sys.exit(f"{parser.prog}: {error}; run `pip install tokenizers huggingface_hub`")
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")


if __name__ == "__main__":
    main()
