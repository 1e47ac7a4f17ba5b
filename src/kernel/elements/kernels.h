/// Users' element-wise and reduction kernels. A call is ordinary nodes of the graph, so it fuses
/// with its neighbours, and `jit` and `vmap` need to know nothing about it. It runs on the
/// default device (see array/placement.h).
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernel/elements/parameters.h"
#include "kernel/elements/snippet.h"
#include "transform/function.h"

namespace plait::kernel {

/// What both kinds are made from.
struct Description {
  Setting setting;
  std::string inputs;
  std::string outputs;

  /// For each output, its derivative by each input, as an expression in the inputs and outputs.
  std::vector<std::vector<std::string>> partials = {};
};

/// It must be owned by a `shared_ptr`, since a derivative may outlive the call.
class ElementKernel : public std::enable_shared_from_this<ElementKernel> {
 public:
  const std::string& name() const { return setting_->name; }
  const Parameters& parameters() const { return parameters_; }

 protected:
  using Types = std::vector<Scope::Type>;

  explicit ElementKernel(const Description& description);

  const std::shared_ptr<const Setting>& setting() const { return setting_; }

  /// Broadcasts the arrays that aren't raw against each other and `shape`, which it widens.
  Arrays broadcast(const std::vector<Parameter>& parameters, std::span<const Array> arrays,
                   Dims& shape) const;

  /// Declares parameters, which have values if those are given.
  static void declare(Scope& scope, const std::vector<Parameter>& parameters,
                      std::span<const Array> values);

  /// Calls `compute`, so that its derivatives are those of the partials. The inputs that aren't raw
  /// have one shape, to which the outputs broadcast.
  Arrays with_partials(const Types& types, const Arrays& inputs, const ArrayFunction& compute);

  /// Writes the results to the caller's outputs if there are any, and returns whichever holds them.
  Arrays deliver(Arrays results, const Arrays& outputs) const;

 private:
  Arrays pull_back(const Types& types, const Arrays& values, const Arrays& cotangents);

  std::shared_ptr<const Setting> setting_;
  Parameters parameters_;
  std::vector<std::vector<Snippet>> partials_;
};

class ElementwiseKernel : public ElementKernel {
 public:
  ElementwiseKernel(const Description& description, std::string operation);

  /// `size` gives a shape to a call that has no arrays but raw ones.
  Arrays operator()(std::span<const Operand> given, std::optional<int64_t> size = {});

 private:
  Arrays compute(const Types& types, const Arrays& inputs, const Arrays& outputs,
                 const Dims& shape);

  Snippet operation_;
};

class ReductionKernel : public ElementKernel {
 public:
  struct Steps {
    std::string map;       ///< An expression in the inputs.
    std::string combine;   ///< An expression in `a` and `b`, associative and commutative.
    std::string finish;    ///< Statements that set the outputs from `a`.
    std::string identity;  ///< An expression.
    std::string type;      ///< Of `a` and `b`. If empty, that of the first output.
  };

  ReductionKernel(const Description& description, const Steps& steps);

  Arrays operator()(std::span<const Operand> given, const std::optional<Dims>& axes, bool keepdims);

 private:
  Arrays compute(const Types& types, const Arrays& inputs, const Dims& shape, AxisMask axes);

  Snippet map_;
  Snippet combine_;
  Snippet finish_;
  Snippet identity_;
  std::string type_;
};

}  // namespace plait::kernel
