/// A few lines of a user's C++ that compute one element from others, as an operation on arrays.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "array/array.h"
#include "ops/op.h"

namespace plait::kernel {

/// What all the snippets of one kernel share.
struct Setting {
  std::string name;
  std::string preamble;
  std::vector<std::string> options;
};

/// The names that a snippet can use.
struct Scope {
  struct Type {
    std::string_view name;
    DType dtype;
  };

  enum class Role : uint8_t {
    element,
    extent,      ///< A count, which the source reads as `name.size()`.
    position,    ///< The element's number in C order.
    raw,         ///< A whole array, which the source indexes.
    raw_output,  ///< The same, and written.
  };

  struct Variable {
    std::string_view name;
    DType dtype;
    std::optional<Array> value = {};  ///< Without one, it starts as zero.
    Role role = Role::element;

    bool is_raw() const { return role == Role::raw || role == Role::raw_output; }
  };

  std::vector<Type> types;
  std::vector<Variable> variables;
};

/// float16 has no C++ type, and is computed as float32.
constexpr DType computed_type(DType dtype) {
  return dtype == DType::float16 ? DType::float32 : dtype;
}

/// It runs on the default device. It is compiled when first run there on each set of types, and
/// raises CompileError then.
class Snippet {
 public:
  /// The variable that an `expression` sets.
  static constexpr std::string_view result_name = "_result";

  /// `part` is what the compiler's messages call the source.
  Snippet(std::shared_ptr<const Setting> setting, std::string part, std::string statements);

  static Snippet expression(std::shared_ptr<const Setting> setting, std::string part,
                            std::string_view text);

  const Setting& setting() const { return *setting_; }
  const std::string& part() const { return part_; }
  const std::string& statements() const { return statements_; }

  /// Whether a name appears in it or in the preamble. Variables that don't are never read.
  bool mentions(std::string_view name) const { return words_.contains(name); }

  /// What it leaves in the variable `result` at each element of `shape`, to which values broadcast.
  /// A raw result has its own shape.
  Array run(const Scope& scope, std::string_view result, const Dims& shape);

  /// Of an expression.
  Array evaluate(Scope scope, DType dtype, const Dims& shape);

  /// Folds `values` along `axes` with this expression in `a` and `b`, starting from `identity`.
  Array fold(const Scope& types, Snippet& identity, const Array& values, AxisMask axes);

 private:
  Array run_fused(Scope used, std::string_view result, const Dims& shape);
  Array run_raw(Scope used, std::string_view result, const Dims& shape);
  void check_count(size_t inputs) const;
  const Op& compiled(const Scope& scope, std::string_view result,
                     const Snippet* identity = nullptr);

  struct WordHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::shared_ptr<const Setting> setting_;
  std::string part_;
  std::string statements_;
  std::unordered_set<std::string, WordHash, std::equal_to<>> words_;
  std::unordered_map<std::string, const Op*> by_types_;
};

}  // namespace plait::kernel
