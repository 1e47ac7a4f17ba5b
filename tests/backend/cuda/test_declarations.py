"""src/backend/cuda declares NVIDIA's types, constants and functions by hand. The compiler compares
each one with the toolkit's headers."""

import re
import subprocess

import pytest

from backend.cuda import emulation

pytestmark = pytest.mark.skipif(
    bool(emulation.whatever_is_missing()), reason=str(emulation.whatever_is_missing())
)

HEADERS = sorted((emulation.REPOSITORY / "src/backend/cuda").glob("*.h"))
TEXT = "".join(path.read_text() for path in HEADERS)
CODE = re.sub(r"///.*", "", TEXT)

PRELUDE = r"""
#include <cublas_v2.h>
#include <cuda.h>
#include <nvrtc.h>

#include <string_view>
#include <type_traits>

using namespace plait::cuda;

// NVIDIA's type for one of ours.
template <class T> struct Theirs { using type = T; };
template <class T> using Their = typename Theirs<T>::type;
template <class T> struct Theirs<T*> { using type = Their<T>*; };
template <class R, class... A> struct Theirs<R(A...)> { using type = Their<R>(Their<A>...); };
template <class F> struct Theirs<Call<F>> : Theirs<F> {};
template <class F> struct Theirs<OptionalCall<F>> : Theirs<F> {};
template <class F> struct Theirs<plait::Entry<F>> : Theirs<F> {};

template <class A, class B>
constexpr bool are_alike = sizeof(A) == sizeof(B) && std::is_enum_v<A> == std::is_enum_v<B> &&
                           std::is_pointer_v<A> == std::is_pointer_v<B>;

// The headers turn a function's plain name into that of its current version.
#define QUOTED(name) #name
#define SYMBOL(name) std::string_view(QUOTED(name))
"""


def type_checks():
    opaque = re.findall(r"using (\w+) = struct \w+\*; *(?:// (\w+))?", CODE)
    enums = re.findall(r"enum class (\w+) \{ *(?:// (\w+))?", CODE)
    for ours, theirs in opaque + enums:
        yield f"template <> struct Theirs<{ours}> {{ using type = {theirs}; }};"
        yield f"static_assert(are_alike<{ours}, {theirs}>);"
    for ours, theirs in re.findall(r"using (\w+) = [^;]+; +// (\w+)", CODE):
        yield f"static_assert(std::is_same_v<Their<{ours}>, {theirs}>);"


def constants():
    for enum, body in re.findall(r"enum class (\w+) \{(.*?)\};", CODE, re.DOTALL):
        for name, theirs in re.findall(r"(\w+) = -?\d+, *(?:// (\w+))?", body):
            yield f"{enum}::{name}", theirs
    yield from re.findall(r"inline constexpr \w+ (\w+) = \d+; *(?:// (\w+))?", CODE)


def functions():
    for api, body in re.findall(r"struct (\w*Api) \{(.*?)\n\};", CODE, re.DOTALL):
        for name, symbol in re.findall(r'(\w+)\{\s*library,\s*"(\w+)"\}', body):
            yield f"{api}::{name}", symbol


def function_checks():
    for ours, symbol in functions():
        # The cast chooses among overloads, and compiles only if the types are the same.
        yield f"static_cast<void>(static_cast<Their<decltype({ours})>*>(&::{symbol}));"
        yield f'static_assert(SYMBOL({re.sub(r"_v[0-9]$", "", symbol)}) == "{symbol}");'


def test_every_declaration_is_found_and_has_nvidias_name():
    assert len(list(functions())) == CODE.count("{library,") + len(re.findall(r"\{\n +lib", CODE))
    assert len(list(functions())) > 50 and len(list(constants())) > 30
    assert [ours for ours, theirs in constants() if not theirs] == []


def test_types_constants_and_functions_are_those_of_the_toolkits_headers(tmp_path):
    lines = [
        *(f'#include "backend/cuda/{path.name}"' for path in HEADERS),
        PRELUDE,
        *type_checks(),
        "int main() {",
        *function_checks(),
        *(f'if ((long){a} != (long){b}) puts("{a} is not {b}");' for a, b in constants()),
        "}",
    ]
    (tmp_path / "check.cpp").write_text("\n".join(lines))
    include = f"-I{emulation.REPOSITORY}/include"
    command = [*emulation.COMPILER, include, "-w", "check.cpp", "-o", "check"]
    built = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert built.returncode == 0, built.stderr
    assert subprocess.check_output([tmp_path / "check"], text=True) == ""
