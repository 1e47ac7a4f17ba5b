#include "symbol/inference.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "array/abi/registration.h"
#include "array/placement.h"
#include "symbol/run.h"
#include "symbol/trial.h"

namespace plait::sym {
namespace {

/// What free sizes are taken to be: `size`, and then `growth` more for each free axis in turn.
struct Probe {
  int64_t size;
  int64_t growth = 0;
};

/// The first two have many divisors. The next two show what is clipped, squeezed or skipped at
/// either extreme, and the last shows what is fixed only while the free sizes are equal.
constexpr std::array<Probe, 5> probes{{{96}, {160}, {1}, {20'160}, {96, 96}}};

/// A subgraph is inferred once for each probe of the graph around it, so it gets the fewest.
constexpr size_t probes_of_subgraph = 2;

/// The least size that doesn't broadcast.
constexpr Probe probe_for_dtypes{2};

/// A weight may be read, as by a penalty, before the layer that tells its shape.
constexpr int most_rounds = 4;

enum class Goal : uint8_t { shapes, dtypes };

struct Finding {
  ArrayType type;
  std::optional<ffi::Any> stand_in = {};  ///< Until its last use.
  bool shape_is_assumed = false;          ///< Then an operation that refuses it shows no conflict.
  bool dtype_is_assumed = false;
  bool was_missed = false;  ///< It is a variable whose shape a node lacked.
};

void merge(const Node& variable, ArrayType& known, const ArrayType& more) {
  if (known.shape && more.shape && !unify(*known.shape, *more.shape)) {
    throw ValueError(variable, " can't have both shape ", describe_shape(*known.shape), " and ",
                     describe_shape(*more.shape));
  }
  if (more.shape) known.shape = known.shape ? unify(*known.shape, *more.shape) : more.shape;
  if (more.dtype) known.dtype = more.dtype;
}

/// Goes through the graph with one probe.
class Pass {
 public:
  Pass(const Symbol& symbol, const ArrayTypes& given, Goal goal, Probe probe)
      : graph_(symbol.graph()), goal_(goal), probe_(probe), findings_(graph_.value_count()) {
    for (const auto& [name, type] : given) findings_[graph_.variable_named(name).value].type = type;
    // What is given is cast to the declared dtype.
    check_dtypes_agree(graph_);
    for (const Graph::Step& step : graph_.steps()) {
      merge(*step.node, findings_[step.first_value].type, step.node->declared);
    }
    for (const Finding& finding : findings_) {
      if (!usual_dtype_ && is_inexact(finding.type.dtype.value_or(DType::boolean))) {
        usual_dtype_ = finding.type.dtype;
      }
    }
    for (int round = 0; round < most_rounds && std::exchange(is_worth_a_round_, false); ++round) {
      for (int position = 0; position < std::ssize(graph_.steps()); ++position) visit(position);
    }
  }

  const std::vector<Finding>& findings() const { return findings_; }
  bool used_probe() const { return used_probe_; }

 private:
  void visit(int position) {
    const Graph::Step& step = graph_.steps()[position];
    if (step.node->is_variable()) return;
    deduce_weights(step);
    std::vector<int> doubtful;
    Trial::Values inputs;
    const std::optional<DType> dtype_of_weights = dtype_for_weight(step);
    for (int i = 0; i < step.inputs.size(); ++i) {
      Finding& input = findings_[step.inputs[i]];
      const bool is_new = step.node->inputs[i].node->is_variable() && !input.stand_in;
      const bool lacked_dtype = is_new && !input.type.dtype;
      if (is_new) make_stand_in(input, dtype_of_weights);
      if (input.stand_in) inputs.push_back(*input.stand_in);
      if (lacked_dtype || input.dtype_is_assumed) doubtful.push_back(i);
    }
    if (std::ssize(inputs) == step.inputs.size()) call(step, std::move(inputs), doubtful);
    for (const int value : step.inputs) {
      if (graph_.last_use(value) == position) findings_[value].stand_in.reset();
    }
  }

  bool any_input(const Graph::Step& step, bool Finding::* flag) const {
    return std::ranges::any_of(step.inputs, [&](int value) { return findings_[value].*flag; });
  }

  void deduce_weights(const Graph::Step& step) {
    std::vector<std::optional<Dims>> shapes;
    for (const int value : step.inputs) shapes.push_back(findings_[value].type.shape);
    deduce_shapes(*step.node, shapes);
    const bool is_assumed = any_input(step, &Finding::shape_is_assumed);
    for (int i = 0; i < step.inputs.size(); ++i) {
      Finding& input = findings_[step.inputs[i]];
      if (!step.node->inputs[i].node->is_variable() || input.type.shape == shapes[i]) continue;
      input.type.shape = shapes[i];
      input.shape_is_assumed = is_assumed;
      is_worth_a_round_ |= input.was_missed && input.type.has_whole_shape();
    }
  }

  std::optional<DType> dtype_for_weight(const Graph::Step& step) const {
    const bool is_elementwise = step.node->operation->find("x1") == 0;
    for (const int value : step.inputs) {
      const std::optional<DType> dtype = findings_[value].type.dtype;
      if (!dtype || findings_[value].dtype_is_assumed) continue;
      if (is_inexact(*dtype) || is_elementwise) return dtype;
    }
    return usual_dtype_;
  }

  /// Nothing if that would be more elements than an array can have.
  std::optional<Dims> probed(Dims shape) {
    constexpr double most_elements = 0x1p58;
    used_probe_ = true;
    double count = 1;
    for (int64_t& size : shape) {
      if (size == any_size) size = std::exchange(probe_.size, probe_.size + probe_.growth);
      count *= static_cast<double>(std::max<int64_t>(size, 1));
    }
    return count <= most_elements ? std::optional(shape) : std::nullopt;
  }

  void make_stand_in(Finding& variable, std::optional<DType> likely_dtype) {
    auto& [shape, dtype] = variable.type;
    if (!shape && goal_ == Goal::shapes) {
      variable.was_missed = true;
      return;
    }
    if (!variable.type.has_whole_shape()) {
      const std::optional<Dims> whole = probed(shape.value_or(Dims{any_size, any_size}));
      if (!whole) return;
      shape = whole;
      variable.shape_is_assumed = true;
    }
    if (!dtype) dtype = likely_dtype;
    variable.dtype_is_assumed |= !dtype;
    dtype = dtype.value_or(DType::float32);
    variable.stand_in.emplace(dry_run_.hollow(*shape, *dtype));
  }

  void call(const Graph::Step& step, Trial::Values inputs, const std::vector<int>& doubtful) {
    bool shape_is_assumed = any_input(step, &Finding::shape_is_assumed);
    Trial trial(dry_run_, *step.node, std::move(inputs), doubtful);
    Trial::Values outputs;
    try {
      outputs = trial.run();
    } catch (const Error& error) {
      if (!shape_is_assumed && dynamic_cast<const NeedsValues*>(&error) == nullptr) throw;
      if (goal_ == Goal::shapes) return;
      outputs = trial.run_with_any_shapes();
      shape_is_assumed = true;
    }
    for (const int i : doubtful) settle_dtype(step, i, trial.inputs()[i]);
    const bool dtype_is_assumed = any_input(step, &Finding::dtype_is_assumed);
    for (int i = 0; i < std::ssize(outputs); ++i) {
      findings_[step.first_value + i] = {type_of(outputs[i]), outputs[i], shape_is_assumed,
                                         dtype_is_assumed};
    }
  }

  /// A variable that had to be tried as indices stays that.
  void settle_dtype(const Graph::Step& step, int input, const ffi::Any& accepted) {
    Finding& finding = findings_[step.inputs[input]];
    const std::optional<DType> dtype = type_of(accepted).dtype;
    if (!step.node->inputs[input].node->is_variable() || dtype == finding.type.dtype) return;
    finding.type.dtype = dtype;
    finding.stand_in.emplace(dry_run_.hollow(*finding.type.shape, *dtype));
  }

  static ArrayType type_of(const ffi::Any& value) {
    if (const Array* array = array_in(value)) return {array->shape(), array->dtype()};
    const std::optional<OwnedOperand> number = value.try_as<OwnedOperand>();
    return number ? ArrayType{Dims(), Operand(*number).type().dtype} : ArrayType();
  }

  BoundedDryRun dry_run_;
  OnDevice with_the_hollow_arrays_{nullptr};
  const Graph& graph_;
  Goal goal_;
  Probe probe_;
  std::vector<Finding> findings_;
  std::optional<DType> usual_dtype_;
  bool used_probe_ = false;
  bool is_worth_a_round_ = true;
};

/// The sizes on which two probes agree.
std::optional<Dims> in_common(Dims a, const Dims& b) {
  if (a.size() != b.size()) return std::nullopt;
  for (int axis = 0; axis < a.size(); ++axis) a[axis] = a[axis] == b[axis] ? a[axis] : any_size;
  return a;
}

}  // namespace

std::vector<std::optional<Dims>> infer_shapes(const Symbol& symbol, const ArrayTypes& given) {
  std::vector<std::optional<Dims>> shapes(symbol.graph().value_count());
  std::vector<int> sightings(shapes.size());
  const size_t count = BoundedDryRun::current() != nullptr ? probes_of_subgraph : probes.size();
  for (const Probe probe : std::span(probes).first(count)) {
    const Pass pass(symbol, given, Goal::shapes, probe);
    for (size_t value = 0; value < shapes.size(); ++value) {
      const std::optional<Dims>& found = pass.findings()[value].type.shape;
      if (!found) continue;
      std::optional<Dims>& shape = shapes[value];
      if (sightings[value]++ == 0) shape = found;
      if (shape) shape = in_common(*shape, *found);
    }
    if (!pass.used_probe()) return shapes;
  }
  // One probe alone can't tell which sizes are its own.
  for (size_t value = 0; value < shapes.size(); ++value) {
    if (sightings[value] == 1) shapes[value].reset();
  }
  return shapes;
}

std::vector<std::optional<DType>> infer_dtypes(const Symbol& symbol, const ArrayTypes& given) {
  const Pass pass(symbol, given, Goal::dtypes, probe_for_dtypes);
  std::vector<std::optional<DType>> dtypes;
  for (const Finding& finding : pass.findings()) {
    dtypes.push_back(finding.dtype_is_assumed ? std::nullopt : finding.type.dtype);
  }
  return dtypes;
}

}  // namespace plait::sym
