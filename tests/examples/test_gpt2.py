"""The text-generation example, on a tiny model with random weights."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy
import pytest

import plait
from building import output_of, plait_run
from harness import assert_same, same_as_numpy

SCRIPT = Path(__file__).parents[2] / "examples" / "gpt2.py"
WIDTH, HEADS, LAYERS, POSITIONS, VOCABULARY = 96, 4, 2, 64, 211
CONFIG = {
    "model_type": "gpt2",
    "n_embd": WIDTH,
    "n_head": HEADS,
    "n_layer": LAYERS,
    "n_positions": POSITIONS,
    "layer_norm_epsilon": 1e-5,
}
TOKENS = numpy.random.default_rng(1).integers(VOCABULARY, size=POSITIONS).tolist()
CLOSE = {"atol": 2e-4, "signed_zero": False}


def random_weights():
    shapes = {"wte.weight": (VOCABULARY, WIDTH), "wpe.weight": (POSITIONS, WIDTH)}
    block = {"ln_1": (WIDTH,), "attn.c_attn": (WIDTH, 3 * WIDTH), "attn.c_proj": (WIDTH, WIDTH)}
    block |= {"ln_2": (WIDTH,), "mlp.c_fc": (WIDTH, 4 * WIDTH), "mlp.c_proj": (4 * WIDTH, WIDTH)}
    parts = {f"h.{layer}.{name}": shape for layer in range(LAYERS) for name, shape in block.items()}
    for name, shape in (parts | {"ln_f": (WIDTH,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    random = numpy.random.default_rng(0)
    return {name: random.normal(0, 0.3, shape).astype("float32") for name, shape in shapes.items()}


WEIGHTS = random_weights()


def example(xp):
    names = runpy.run_path(str(SCRIPT))["generate"].__globals__
    names["np"] = xp
    return names


def model_for(xp):
    return example(xp)["GPT2"](CONFIG, {name: xp.array(array) for name, array in WEIGHTS.items()})


def logits_with_no_cache(tokens):
    """The published equations in float64, a head and a position at a time."""
    w = {name: array.astype(float) for name, array in WEIGHTS.items()}

    def norm(x, name):
        z = (x - x.mean(1)[:, None]) / numpy.sqrt(x.var(1)[:, None] + 1e-5)
        return z * w[name + ".weight"] + w[name + ".bias"]

    def dense(x, name):
        return x @ w[name + ".weight"] + w[name + ".bias"]

    x = w["wte.weight"][tokens] + w["wpe.weight"][: len(tokens)]
    for block in (f"h.{layer}." for layer in range(LAYERS)):
        q, k, v = numpy.split(dense(norm(x, block + "ln_1"), block + "attn.c_attn"), 3, axis=1)
        attended = numpy.empty_like(x)
        for head in numpy.split(numpy.arange(WIDTH), HEADS):
            for at in range(len(tokens)):
                shares = numpy.exp(k[: at + 1, head] @ q[at, head] / len(head) ** 0.5)
                attended[at, head] = numpy.average(v[: at + 1, head], axis=0, weights=shares)
        x = x + dense(attended, block + "attn.c_proj")
        h = dense(norm(x, block + "ln_2"), block + "mlp.c_fc")
        h = h / 2 * (1 + numpy.tanh((2 / numpy.pi) ** 0.5 * (h + 0.044715 * h**3)))
        x = x + dense(h, block + "mlp.c_proj")
    return (norm(x, "ln_f") @ w["wte.weight"].T).astype("float32")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    named = {f"transformer.{name}": array for name, array in WEIGHTS.items()}
    plait.save_safetensors(tmp_path / "model.safetensors", named)
    return tmp_path


@pytest.mark.parametrize("step", [1, 7, POSITIONS])
def test_reading_in_steps_with_the_cache_gives_the_logits_of_the_whole_text(folder, step):
    model = example(plait)["load_model"](folder)
    states = [model.read(TOKENS[at : at + step], at) for at in range(0, POSITIONS, step)]
    got = numpy.concatenate([numpy.asarray(model.logits(each)) for each in states])
    assert_same(got, logits_with_no_cache(TOKENS), **CLOSE)


@pytest.mark.parametrize("temperature", [0, 0.8])
@same_as_numpy(**CLOSE)
def test_the_tokens_and_the_cache_are_those_that_numpy_gives(xp, temperature):
    model = model_for(xp)
    tokens = list(example(xp)["generate"](model, TOKENS[:30], 20, temperature, seed=3))
    return tokens, model.keys, model.values


def test_each_token_at_temperature_zero_is_the_likeliest_after_those_before_it():
    model = model_for(plait)
    model.read(TOKENS[::-1])  # What an earlier text left in the cache must not matter.
    tokens = list(example(plait)["generate"](model, TOKENS[:5], 20))
    assert tokens == logits_with_no_cache(TOKENS[:5] + tokens)[4:-1].argmax(axis=1).tolist()


def test_the_seed_decides_the_text():
    generate, model = example(plait)["generate"], model_for(plait)
    first, again, other = (list(generate(model, TOKENS[:5], 20, 1.0, seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_a_character_that_spans_tokens_is_shown_once_it_is_whole():
    pieces = example(plait)["as_text"]("a€b".encode(), lambda b: bytes(b).decode(errors="replace"))
    assert list(pieces) == ["a", "", "", "€", "b"]


def run(*arguments):
    command = [sys.executable, SCRIPT, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def test_the_saved_forward_pass_gives_the_logits_without_python(folder):
    model, tokens, logits = (folder / name for name in ("forward", "tokens.npy", "logits.npy"))
    assert run("--model", folder, "--save", model).returncode == 0
    assert plait.sym.load(model)[1].keys() == WEIGHTS.keys()
    for count in (1, 9, POSITIONS):
        numpy.save(tokens, TOKENS[:count])
        output_of(plait_run(), model, "--input", f"tokens={tokens}", "--output", logits)
        assert_same(numpy.load(logits), logits_with_no_cache(TOKENS[:count]), **CLOSE)


def test_the_command_explains_itself():
    assert all(word in run("--help").stdout for word in ("--count", "--temperature", "--seed"))
    assert "--temperature must be 0 or more" in run("--temperature", "nan").stderr


def test_a_damaged_model_is_reported_without_a_traceback(folder):
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1])
    done = run("--model", folder)
    assert done.returncode == 1
    assert "cut short" in done.stderr
    assert "Traceback" not in done.stderr
