#include <algorithm>
#include <vector>

#include "backend/cpu/segments.h"
#include "backend/source/expressions.h"
#include "base/text.h"

namespace plait::cpu {
namespace {

constexpr std::string_view prelude = R"c(
typedef struct { char* data; long long stride, pitch; } Tile;
#if defined(__clang__)
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
)c";

/// A loop for the compiler to vectorise. Every load comes before every store, since a store may
/// replace an input.
std::string body_of(const Segment& segment) {
  std::string once;
  std::string per_row;
  std::string per_element;
  std::string stores;
  for (int index = 0, tile = 0; index < segment.values.size(); ++index) {
    const Segment::Value& value = segment.values[index];
    const std::string definition =
        concat("const ", source::c_type(value.dtype), " v", index, " = ");
    if (value.op != nullptr) {
      std::vector<std::string> names;
      names.reserve(value.op->arity);
      for (int input = 0; input < value.op->arity; ++input)
        names.push_back(concat("v", value.inputs[input]));
      const DType typed = segment.values[value.inputs[value.op->typed_input()]].dtype;
      per_element += concat("      ", definition,
                            source::expression(*value.op, typed, value.dtype, names), ";\n");
    }
    if (!value.is_operand()) continue;

    const DType stored = value.dtype == DType::boolean ? DType::uint8 : value.dtype;
    once += concat("  typedef ", source::c_type(stored), " __attribute__((aligned(1))) T", index,
                   ";\n", "  const Tile t", index, " = tiles[", tile++, "];\n");
    per_row += concat("    T", index, "* const p", index, " = (T", index, "*)(t", index,
                      ".data + row * t", index, ".pitch);\n");
    if (value.is_stored) {
      stores += concat("      p", index, "[i] = v", index, ";\n");
    } else if (value.location.stride == 0) {
      per_row += concat("    ", definition, "*p", index, ";\n");
    } else {
      per_element += concat("      ", definition, "p", index, "[i];\n");
    }
  }
  return concat("(const Tile* tiles, long long rows, long long columns) {\n", once,
                "  for (long long row = 0; row < rows; ++row) {\n", per_row,
                "    INDEPENDENT for (long long i = 0; i < columns; ++i) {\n", per_element, stores,
                "    }\n  }\n}\n");
}

}  // namespace

std::string source_of(const Segments& segments) {
  std::string source = concat(prelude, source::helper_functions());
  std::string table;
  std::vector<std::string> bodies;  // An unrolled Python loop repeats a few segments many times.
  for (const Segment& segment : segments) {
    std::string body = body_of(segment);
    const auto number = std::ranges::find(bodies, body) - bodies.begin();
    table += concat(" kernel", number, ",");
    if (number < std::ssize(bodies)) continue;
    source += concat("static void kernel", number, body);
    bodies.push_back(std::move(body));
  }
  return concat(source, "void (*const plait_kernels[])(const Tile*, long long, long long) = {",
                table, " };\n");
}

}  // namespace plait::cpu
