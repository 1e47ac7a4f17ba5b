#include "symbol/trial.h"

#include <algorithm>
#include <exception>

#include "array/abi/registration.h"
#include "array/creation.h"
#include "symbol/gradient.h"
#include "symbol/inference.h"
#include "symbol/run.h"
#include "symbol/weights.h"

namespace plait::sym {
namespace {

class ShapesOfInputs final : public Deduction {
 public:
  ShapesOfInputs(const Node& node, std::span<std::optional<Dims>> shapes)
      : node_(node), shapes_(shapes) {}

  const Node& node() const override { return node_; }

  std::optional<Dims> shape_of(std::string_view parameter) const override {
    const std::optional<int> input = node_.input_for(parameter);
    return input ? shapes_[*input] : std::nullopt;
  }

  /// A conflict is left for the operation to report.
  void require(std::string_view parameter, const Dims& shape) override {
    const std::optional<int> input = node_.input_for(parameter);
    if (!input) return;
    std::optional<Dims>& known = shapes_[*input];
    known = known ? unify(*known, shape).value_or(*known) : shape;
  }

 private:
  const Node& node_;
  std::span<std::optional<Dims>> shapes_;
};

/// The layers in a subgraph tell the shapes of its variables. As above, conflicts are left.
void deduce_inside(const Symbol& inner, std::span<std::optional<Dims>> shapes) {
  const auto is_whole = [](const auto& shape) { return ArrayType{shape}.has_whole_shape(); };
  if (std::ranges::all_of(shapes, is_whole)) return;
  const std::vector<Graph::Variable>& variables = inner.graph().variables();
  ArrayTypes given;
  for (size_t i = 0; i < shapes.size(); ++i)
    given[std::string(variables[i].name)].shape = shapes[i];
  try {
    const std::vector<std::optional<Dims>> found = infer_shapes(inner, given);
    for (size_t i = 0; i < shapes.size(); ++i) {
      if (found[variables[i].value]) shapes[i] = found[variables[i].value];
    }
  } catch (const Error&) {
    return;
  }
}

}  // namespace

void deduce_shapes(const Node& node, std::span<std::optional<Dims>> shapes) {
  if (const Layer* layer = find_layer(*node.operation)) {
    ShapesOfInputs inputs(node, shapes);
    layer->deduce(inputs);
  } else if (const Symbol* inner = differentiated_by(node)) {
    deduce_inside(*inner, shapes);
  }
}

Dims with_free_sizes(Dims shape, int64_t size) {
  std::ranges::replace(shape, any_size, size);
  return shape;
}

Trial::Values Trial::run() {
  std::exception_ptr first_error;
  // No input is changed, then the last doubtful one, the last two, and so on. A join of many
  // inputs is not tried in every way.
  constexpr int most_changed = 3;
  Values inputs = inputs_;
  for (int changed = 0;; ++changed) {
    try {
      Values outputs = call_node(node_, inputs);
      inputs_ = std::move(inputs);
      return outputs;
    } catch (const NeedsValues&) {
      throw;
    } catch (const Error&) {
      if (!first_error) first_error = std::current_exception();
    }
    if (changed == std::min<int64_t>(most_changed, std::ssize(doubtful_))) break;
    ffi::Any& input = inputs[doubtful_[doubtful_.size() - 1 - changed]];
    if (const Array* array = array_in(input)) input = dry_run_.hollow(array->shape(), DType::int64);
  }
  std::rethrow_exception(first_error);
}

Trial::Values Trial::run_with_any_shapes() {
  constexpr int64_t roomy = 12;  // It has many divisors, and holds most windows.
  std::exception_ptr wrong_type;
  for (const int64_t size : {roomy, int64_t{1}}) {
    for (const int ndim : {2, 4, 1, 3, 5}) {
      make_up_shapes(ndim, size);
      try {
        return run();
      } catch (const NeedsValues&) {
        break;
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::type) wrong_type = std::current_exception();
      }
    }
  }
  if (wrong_type && doubtful_.empty()) std::rethrow_exception(wrong_type);
  const auto first = std::ranges::find_if(inputs_, array_in);
  if (first == inputs_.end()) return {};
  return Values(node_.output_count, dry_run_.hollow({roomy}, array_in(*first)->dtype()));
}

/// Arrays of one element are real, for the operations that need values.
void Trial::make_up_shapes(int ndim, int64_t size) {
  std::vector<std::optional<Dims>> shapes(inputs_.size());
  if (!shapes.empty()) shapes[0].emplace(ndim, size);
  deduce_shapes(node_, shapes);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Array* const array = array_in(inputs_[i]);
    if (array == nullptr) continue;
    const Dims shape = with_free_sizes(shapes[i].value_or(Dims(ndim, size)), size);
    inputs_[i] = element_count(shape) == 1 ? zeros(shape, array->dtype())
                                           : dry_run_.hollow(shape, array->dtype());
  }
}

}  // namespace plait::sym
