"""The manual's samples run, its links lead somewhere, and what it quotes is in the source."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from building import build, output_of, plait_run

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]

FENCE = re.compile(r"^```(?P<language>\w*)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)(?P<path>[^)#\s]*)(?:#(?P<anchor>[^)]+))?\)")

RUNNABLE_COMMANDS = ("c++ ", "plait-run ", "python -m plait ")
COMMANDS_NOT_RUN = {
    r".*pip install": "It needs the network, and changes the environment",
    r"make ": "It builds the project, or runs these tests",
    r"python (examples|bench)/": "It is long at full size; tests/examples runs the examples",
    r"plait-run (digits|gpt2)": "It needs the model that such an example saves",
    r".*\[arguments\]": "It is a synopsis; tests/process/test_run_command.py runs the command",
}
SAMPLES_NOT_RUN = {
    ("CONTRIBUTING.md", "cpp"): "They are quoted from the source, which a test below checks",
    ("cpp.md", "cmake"): "It is quoted from an example, which a test below checks",
    ("mxnet.md", "py"): "It needs a model that MXNet saved; the next sample makes a small one",
}


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return [match for match in FENCE.finditer(read(page)) if match["language"] == language]


def prose(page):
    return FENCE.sub("", read(page))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def commands(block):
    """The lines of a shell sample that can be run."""
    lines = block["text"].replace("\\\n", "").splitlines()
    return [line for line in lines if not any(re.match(start, line) for start in COMMANDS_NOT_RUN)]


def run_python_sample(page, block, namespace):
    # Blank lines in front make a traceback point into the page.
    padding = "\n" * block.string.count("\n", 0, block.start("text"))
    exec(compile(padding + block["text"], page, "exec"), namespace)


def run_command(line):
    assert line.startswith(RUNNABLE_COMMANDS), f"say in {__file__} whether to run: {line}"
    if "demo.cpp" in line:
        shutil.copy(ROOT / "examples/plugin.cpp", "demo.cpp")
    output_of("sh", "-c", f"PATH={shlex.quote(str(plait_run().parent))}:$PATH; {line}")


def check_c_sample(text):
    Path("sample.c").write_text(f"#include <plait/c_api.h>\n{text}")
    build(Path("sample.c"), Path("sample.so"))


@each_of([page for page in PAGES if FENCE.search(read(page))])
def test_the_samples_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PLAIT_FALLBACK", raising=False)  # A reader has the default.
    namespace, program = {"__name__": "__main__"}, None
    for block in FENCE.finditer(read(page)):
        language, text = block["language"], block["text"]
        if language == "python":
            run_python_sample(page, block, namespace)
        elif language == "sh":
            for line in commands(block):
                run_command(line)
        elif language == "c":
            check_c_sample(text)
        elif language == "cpp" and "int main()" in text:
            Path("program.cpp").write_text(program := text)
        elif language != "text":  # That is output.
            assert (page.name, language) in SAMPLES_NOT_RUN, f"nothing runs this:\n{text}"
    # The page's own command builds its program, whose comments say what it prints.
    if program:
        assert output_of("./a.out").splitlines() == re.findall(r"cout .*// (.*)", program)


@each_of(PAGES)
def test_no_sample_is_indented_out_of_sight(page):
    assert "```" not in prose(page)


def test_the_make_targets_and_scripts_that_samples_name_exist():
    samples = "".join(block["text"] for page in PAGES for block in blocks(page, "sh"))
    for target in re.findall(r"^make ([\w-]+)", samples, re.MULTILINE):
        assert f"\n{target}:" in read(ROOT / "Makefile")
    for script in re.findall(r"\b(?:bench|examples|tools)/\S+\.py", samples):
        assert (ROOT / script).exists()


def test_the_cmake_sample_is_quoted_from_an_example_that_is_built():
    [block] = blocks(ROOT / "docs/cpp.md", "cmake")
    example = read(ROOT / "examples/fit/CMakeLists.txt").replace(" 0.1", "").splitlines()
    assert set(block["text"].replace("program", "fit").splitlines()) <= set(example)


@each_of(PAGES)
def test_relative_links_resolve(page):
    for link in LINK.finditer(re.sub(r"`[^`]*`", "", prose(page))):
        target = page.parent / link["path"] if link["path"] else page
        assert target.exists(), link[0]
        if link["anchor"]:
            assert link["anchor"] in anchors(target), link[0]


def test_the_readme_links_to_every_other_page():
    linked = {ROOT / link["path"] for link in LINK.finditer(prose(ROOT / "README.md"))}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_the_example_operation_is_quoted_from_the_source():
    source = read(ROOT / "src/ops/elementwise/hyperbolic.h")
    quotes = [block["text"] for block in blocks(ROOT / "CONTRIBUTING.md", "cpp")]
    assert quotes
    for quote in quotes:
        assert quote in source


def test_each_threshold_is_in_the_file_that_the_manual_names():
    table = prose(ROOT / "docs/architecture.md").partition("## Thresholds")[2]
    rows = re.findall(r"^\| (`.*?`) \|.* `(\S+)` \|$", table, re.MULTILINE)
    assert rows
    for names, file in rows:
        for name in re.findall(r"\w+", names):
            assert name in read(ROOT / "src" / file), file
