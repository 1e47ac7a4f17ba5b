#include <algorithm>
#include <vector>

#include "backend/cpu/custom_op.h"
#include "backend/cpu/loops/segments.h"
#include "backend/source/expressions.h"
#include "base/text.h"

namespace plait::cpu {
namespace {

constexpr std::string_view prelude = R"c(
#if defined(__cplusplus)
#define _Bool bool
#define EXPORTED extern "C"
#else
#define EXPORTED
#endif
typedef struct { char* data; long long stride, pitch; } Tile;
typedef void Kernel(const Tile*, long long, long long);
#if defined(__clang__)
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif
)c";

std::string call_of(const CustomOp& custom, std::span<const std::string> names) {
  std::string arguments;
  for (const std::string& name : names) arguments += concat(arguments.empty() ? "" : ", ", name);
  return concat(custom.function, "(", arguments, ")");
}

/// What the users' operations among the segments need, each part once.
std::string custom_code(const Segments& segments) {
  std::vector<std::string_view> parts;
  std::string code;
  for (const Segment& segment : segments) {
    for (const Segment::Value& value : segment.values) {
      const CustomOp* const custom = value.op != nullptr ? CustomOp::of(*value.op) : nullptr;
      if (custom == nullptr) continue;
      for (const std::string* part : {&custom->context, &custom->definition}) {
        if (std::ranges::count(parts, *part) == 0) code += parts.emplace_back(*part);
      }
    }
  }
  return code;
}

/// Writes loops for the compiler to vectorise. Value `n` is `vn`, and row `pn` of tile `tn` holds
/// it.
class KernelWriter {
 public:
  explicit KernelWriter(const Segment& segment) : segment_(segment) {
    for (int index = 0; index < segment.values.size(); ++index) {
      if (segment.values[index].op != nullptr) add_call(index);
      if (segment.values[index].is_operand()) add_operand(index);
    }
  }

  std::string text() const {
    return concat("(const Tile* tiles, long long rows, long long columns) {\n", once_,
                  "for (long long row = 0; row < rows; ++row) {\n", per_row_,
                  segment_.sinks.empty() ? loop("0", "columns", {}) : loop_in_pieces(), "}\n}\n");
  }

 private:
  std::string definition(int index) const {
    return concat("const ", source::c_type(segment_.values[index].dtype), " v", index, " = ");
  }

  std::string_view stored_type(int index) const {
    const DType dtype = segment_.values[index].dtype;
    return source::c_type(dtype == DType::boolean ? DType::uint8 : dtype);
  }

  void add_call(int index) {
    const Segment::Value& value = segment_.values[index];
    std::vector<std::string> names;
    names.reserve(value.op->arity);
    for (int input = 0; input < value.op->arity; ++input)
      names.push_back(concat("v", value.inputs[input]));
    const DType typed = segment_.values[value.inputs[value.op->typed_input()]].dtype;
    const CustomOp* const custom = CustomOp::of(*value.op);
    per_element_ +=
        concat(definition(index),
               custom != nullptr ? call_of(*custom, names)
                                 : source::expression(*value.op, typed, value.dtype, names),
               ";\n");
  }

  void add_operand(int index) {
    const Segment::Value& value = segment_.values[index];
    once_ += concat("typedef ", stored_type(index), " __attribute__((aligned(1))) T", index, ";\n",
                    "const Tile t", index, " = tiles[", tile_count_++, "];\n");
    per_row_ += concat("T", index, "* const p", index, " = (T", index, "*)(t", index,
                       ".data + row * t", index, ".pitch);\n");
    if (value.is_stored) {
      stores_ += concat("p", index, "[i] = v", index, ";\n");
    } else if (value.location.stride == 0) {
      per_row_ += concat(definition(index), "*p", index, ";\n");
    } else {
      per_element_ += concat(definition(index), "p", index, "[i];\n");
    }
  }

  /// Every load comes before every store, since a store may replace an input.
  std::string loop(std::string_view first, std::string_view count, std::string_view more) const {
    return concat("INDEPENDENT for (long long j = 0; j < ", count, "; ++j) {\n",
                  "const long long i = ", first, " + j;\n", per_element_, stores_, more, "}\n");
  }

  /// Joins what `write` says of each sink and its number.
  std::string for_sinks(auto write) const {
    std::string text;
    for (int number = 0; number < segment_.sinks.size(); ++number)
      text += write(segment_.sinks[number], number);
    return text;
  }

  /// Sink `n` is handed each piece in the array `sn`.
  std::string loop_in_pieces() const {
    const int64_t partials = segment_.sinks[0].partials;
    const DType dtype = segment_.values[segment_.sinks[0].value].dtype;
    const int64_t piece = partials > 0 ? reduction_block : bypassing_piece_bytes / itemsize(dtype);
    const auto declare = [&](const Segment::Sink& sink, int n) {
      return concat(stored_type(sink.value), " __attribute__((aligned(64))) s", n, "[",
                    partials > 0 ? 2 * partials : piece, "];\n");
    };
    const auto keep = [](const Segment::Sink& sink, int n) {
      return concat("s", n, "[kept + j] = v", sink.value, ";\n");
    };
    const auto hand_over = [&](const Segment::Sink& sink, int n) {
      return concat("{ const Tile* t = tiles + ", tile_count_ + 2 * n, ";\n",
                    "const Tile both[] = {{t->data + ",
                    sink.fold != nullptr ? "row * t->stride" : "row * t->pitch + first * t->stride",
                    ", t->stride}, {(char*)s", n, ", sizeof *s", n, "}};\n",
                    "((Kernel*)t[1].data)(both, 1, kept + left); }\n");
    };
    return concat("for (long long first = 0; first < columns; first += ", piece, ") {\n",
                  "long long next = first, kept = 0;\n", "long long left = columns - first < ",
                  piece, " ? columns - first : ", piece, ";\n", for_sinks(declare),
                  partials > 0 ? fold_runs(partials) : "", loop("next", "left", for_sinks(keep)),
                  for_sinks(hand_over), "}\n");
  }

  /// Folds a piece's whole runs into the partial results `rn`, as `Reducer::partials` allows.
  std::string fold_runs(int64_t partials) const {
    const std::string each = concat("for (int j = 0; j < ", partials, "; ++j) ");
    const auto start = [&](const Segment::Sink& sink, int n) {
      return concat(stored_type(sink.value), " r", n, "[", partials, "];\n", each, "r", n,
                    "[j] = ", source::identity_of(*sink.fold), ";\n");
    };
    const auto fold = [&](const Segment::Sink& sink, int n) {
      const std::array names{concat("v", sink.value), concat("r", n, "[j]")};
      const DType dtype = segment_.values[sink.value].dtype;
      return concat(names[1], " = ", source::expression(*sink.fold, dtype, dtype, names), ";\n");
    };
    const auto keep = [&](const Segment::Sink& /*sink*/, int n) {
      return concat(each, "s", n, "[j] = r", n, "[j];\n");
    };
    return concat("if (left >= ", partials, ") {\n", for_sinks(start), "for (; left >= ", partials,
                  "; left -= ", partials, ", next += ", partials, ") {\n",
                  loop("next", concat(partials), for_sinks(fold)), "}\n", for_sinks(keep),
                  "kept = ", partials, ";\n}\n");
  }

  const Segment& segment_;
  int tile_count_ = 0;
  std::string once_;
  std::string per_row_;
  std::string per_element_;
  std::string stores_;
};

}  // namespace

bool has_custom_code(const Segments& segments) { return !custom_code(segments).empty(); }

std::string source_of(const Segments& segments) {
  std::string source = concat(custom_code(segments), prelude, source::helper_functions());
  std::string table;
  std::vector<std::string> bodies;  // An unrolled Python loop repeats a few segments many times.
  for (const Segment& segment : segments) {
    std::string body = KernelWriter(segment).text();
    const auto number = std::ranges::find(bodies, body) - bodies.begin();
    table += concat(" kernel", number, ",");
    if (number < std::ssize(bodies)) continue;
    source += concat("static void kernel", number, body);
    bodies.push_back(std::move(body));
  }
  return concat(source, "EXPORTED Kernel* const plait_kernels[] = {", table, " };\n");
}

}  // namespace plait::cpu
