/// The parameters of an element-wise or reduction kernel, as in "T x, float32 k", and how arguments
/// are matched with them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "array/number.h"
#include "kernel/elements/snippet.h"

namespace plait::kernel {

struct Parameter {
  std::string name;

  /// A dtype's name, or one letter that stands for whichever type the arguments have.
  std::string type;

  Scope::Role role = Scope::Role::element;

  /// Whether the source gets the whole array, which then doesn't broadcast.
  bool is_raw() const { return role != Scope::Role::element; }
};

/// A call's arguments, checked.
struct Arguments {
  std::vector<Scope::Type> types;  ///< What each letter stands for.
  std::vector<Array> inputs;       ///< They have their parameters' types.
  std::vector<Array> outputs;      ///< Empty, unless the caller gave them.
};

/// The dtype that a parameter's type, or one of C's, names.
std::optional<DType> find_type(std::string_view name, std::span<const Scope::Type> letters);

class Parameters {
 public:
  /// Raises ValueError, naming the kernel, for a list that can't be read.
  Parameters(std::string kernel, std::string_view inputs, std::string_view outputs);

  const std::vector<Parameter>& inputs() const { return inputs_; }
  const std::vector<Parameter>& outputs() const { return outputs_; }
  bool has(std::string_view name) const;

  /// Takes the inputs, and then all the outputs or none. An array must have its parameter's type; a
  /// number or a scalar is converted to it, if that keeps its kind. Raises TypeError otherwise.
  Arguments match(std::span<const Operand> given) const;

 private:
  void parse(std::string_view list, Scope::Role raw, std::vector<Parameter>& parameters);
  const Parameter& at(size_t index) const;
  std::vector<Scope::Type> deduce_types(std::span<const Operand> given) const;
  bool is_flexible(std::span<const Operand> given, size_t index) const;
  Array convert(const Operand& operand, size_t index, DType dtype, bool is_flexible) const;

  std::string kernel_;
  std::vector<Parameter> inputs_;
  std::vector<Parameter> outputs_;
};

}  // namespace plait::kernel
