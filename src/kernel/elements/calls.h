/// Lets a snippet's calls of `exp`, `sin` and the like run on plait's vector kernels.
///
/// A compiler won't vectorise a loop around such a call. So a piece of a row goes through the
/// snippet once for each call: that pass only collects the call's arguments, which the kernel then
/// turns into its results all at once. A last pass finds every result waiting.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernel/elements/snippet.h"

namespace plait::kernel {

struct Calls {
  /// The snippet's statements, with each call made through a variable `_calls`.
  std::string statements;

  /// What each call is. One that feeds another comes before it.
  std::vector<const Op*> operations;
};

/// Finds none if a call might run more than once for an element, as in a loop.
Calls find_calls(const Snippet& snippet);

/// C++ that defines `run_in_passes`, which stands in for `run_row`. The host must fill
/// `plait_functions` with each call's kernels for float32 and float64.
inline constexpr std::string_view passes_source = R"c(
extern "C" { plait_loops::Kernel* plait_functions[2 * PLAIT_CALLS]; }
namespace plait_loops {
template <class T> constexpr int width_of = 0;
template <> constexpr int width_of<float> = 4;
template <> constexpr int width_of<double> = 8;

// Each call's type is known only inside the snippet, and is noted when the library is loaded.
static int widths[PLAIT_CALLS];
template <int call, int width> static const int noted = widths[call] = width;

typedef char Values[piece * sizeof(double)];

template <int pass> struct Calls {
  template <int call, class Function, class X> auto at(Function function, X x) const {
    typedef decltype(function(x)) T;
    if constexpr (width_of<T> == 0) {
      return function(x);
    } else if constexpr (call < pass) {
      return load<T>(values[call], j);
    } else {
      (void)&noted<call, width_of<T>>;
      if constexpr (call == pass) store<T>(values[call], j, x);
      return T(1);
    }
  }
  Values* values;
  Index j;
};

template <class Element, int pass, class... Pieces>
inline void run_pass(Values* values, char* to, Index count, Pieces... in) {
  PLAIT_INDEPENDENT for (Index j = 0; j < count; ++j) {
    const auto result = Element::compute(Calls<pass>{values, j}, in[j]...);
    if constexpr (pass == PLAIT_CALLS) store(to, j, result);
  }
  if constexpr (pass < PLAIT_CALLS) {
    const Tile tile{values[pass], widths[pass], 0}, tiles[] = {tile, tile};
    if (widths[pass] > 0) plait_functions[2 * pass + widths[pass] / 8](tiles, 1, count);
    run_pass<Element, pass + 1>(values, to, count, in...);
  }
}

template <class Element, class... Rows>
inline void run_in_passes(const Tile& to, Index row, Index columns, const Rows&... in) {
  alignas(64) static thread_local Values values[PLAIT_CALLS];
  for (Index first = 0; first < columns; first += piece) {
    run_pass<Element, 0>(values, to.data + row * to.pitch + first * to.stride,
                         min(piece, columns - first), in.from(first)...);
  }
}
}
)c";

}  // namespace plait::kernel
