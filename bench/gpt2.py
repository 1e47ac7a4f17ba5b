"""Checks examples/gpt2.py against the transformers library, and races it against PyTorch.

Needs `pip install torch transformers`. Each library picks the likeliest token at every step, with a
key-value cache, and their turns alternate. NumPy runs the example's own code.
"""

import argparse
import runpy
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy

import plait

PROMPT = "The quick brown fox jumps over the lazy dog, and then it"
TOLERANCE = 1e-3

# In seconds. A library's threads spin for a while after its work, and would slow the next one's.
REST = 0.3

Generate = Callable[[list[int], int], Iterator[int]]


def example_with(module: ModuleType) -> dict[str, Any]:
    """The globals of a new copy of the example, with `module` as its `np`."""
    path = Path(__file__).parents[1] / "examples" / "gpt2.py"
    names: dict[str, Any] = runpy.run_path(str(path))["generate"].__globals__
    names["np"] = module
    return names


def on_numpy(model: Any) -> Generate:
    example = example_with(numpy)
    weights = {name: numpy.array(array) for name, array in model.weights.items()}
    twin = example["GPT2"](model.config, weights)
    return lambda prompt, count: example["generate"](twin, prompt, count)


def on_torch(torch: ModuleType, model: Any) -> Generate:
    """A bare loop, which is quicker than the library's own `generate`."""

    def generate(unread: list[int], count: int) -> Iterator[int]:
        cache = None
        for _ in range(count):
            result = model(torch.tensor([unread]), cache, logits_to_keep=1)
            cache, unread = result.past_key_values, [int(result.logits[0, -1].argmax())]
            yield unread[0]

    return generate


def race(runners: dict[str, Generate], prompt: list[int], count: int, rounds: int) -> bool:
    """Prints each library's speed, and returns whether all wrote the same text."""
    texts = {tuple(generate(prompt, count)) for generate in runners.values()}
    speeds: dict[str, list[float]] = {name: [] for name in runners}
    for _ in range(rounds):
        for name, generate in runners.items():
            time.sleep(REST)
            start = time.perf_counter()
            speeds[name].append(len(list(generate(prompt, count))) / (time.perf_counter() - start))
    print(f"tokens a second, for {count} after {len(prompt)}, in {rounds} rounds:")
    for name, each in speeds.items():
        print(f"  {name:8} median {statistics.median(each):6.1f}   best {max(each):6.1f}")
    print("all chose the same tokens" if len(texts) == 1 else "the tokens DIFFER")
    return len(texts) == 1


def main() -> int:
    example = example_with(plait)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=example["DEFAULT_MODEL"], help="a name or a folder")
    parser.add_argument("--prompt", default=PROMPT)
    parser.add_argument("--count", type=int, default=64, help="tokens to add in each round")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    folder = example["find_folder"](options.model)
    model = example["load_model"](folder)
    prompt = example["load_tokenizer"](folder).encode(options.prompt).ids
    torch = import_module("torch")
    torch.set_num_threads(plait.get_num_threads())
    reference = import_module("transformers").GPT2LMHeadModel.from_pretrained(folder).eval()
    print(f"{options.model}, {plait.get_num_threads()} threads, PyTorch {torch.__version__}")

    with torch.inference_mode():
        want = reference(torch.tensor([prompt])).logits[0].numpy()
        error = abs(numpy.asarray(model.logits(model.read(prompt))) - want).max()
        print(f"logits differ from transformers' by up to {error:.1e}; the limit is {TOLERANCE}")
        runners: dict[str, Generate] = {
            "plait": lambda prompt, count: example["generate"](model, prompt, count),
            "PyTorch": on_torch(torch, reference),
            "NumPy": on_numpy(model),
        }
        agree = race(runners, prompt, options.count, options.rounds)
    return 0 if agree and error <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
