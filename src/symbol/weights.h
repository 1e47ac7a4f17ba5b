/// What symbols know of layers beyond their signatures: which inputs are weights or running
/// statistics, and which of their sizes follow from the data's.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/shape.h"
#include "symbol/node.h"

namespace plait::sym {

/// The inputs of one node, while its shapes are inferred.
class Deduction {
 public:
  virtual const Node& node() const = 0;

  /// What is known so far. Some sizes may be `any_size`.
  virtual std::optional<Dims> shape_of(std::string_view parameter) const = 0;

  /// Says that the operation would refuse any other sizes. It matters only to a variable.
  virtual void require(std::string_view parameter, const Dims& shape) = 0;

 protected:
  Deduction() = default;
  ~Deduction() = default;
};

struct Layer {
  /// An option of `call` that is no parameter of the operation, but declares some of the sizes of
  /// its "weight".
  struct Size {
    std::string_view name;
    int first_axis;
    int axis_count = 1;
  };

  std::string_view operation;
  void (*deduce)(Deduction& inputs);

  // Both become variables if they are left out, even though they are optional.
  std::vector<std::string_view> weights = {};
  std::vector<std::string_view> states = {};

  int weight_ndim = 0;
  std::vector<Size> sizes = {};
};

/// Null for an operation that has no weights.
const Layer* find_layer(const Operation& operation);

}  // namespace plait::sym
