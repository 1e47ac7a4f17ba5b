#include "kernel/elements/gpu/operations.h"

#include <map>
#include <memory>
#include <optional>

#include "backend/gpu/dialect.h"
#include "backend/gpu/elements/custom.h"
#include "backend/gpu/opaque/opaque.h"
#include "backend/users_op.h"
#include "base/text.h"
#include "kernel/elements/gpu/function.h"
#include "kernel/elements/gpu/raw_loop.h"
#include "kernel/elements/wording.h"

namespace plait::kernel {
namespace {

using gpu::ElementSource;

/// A function of single elements, in the types that generated kernels use.
class Formula {
 public:
  Formula(const gpu::Gpu& gpu, const Snippet& snippet, const Scope& scope, std::string_view result)
      : function_(gpu.traits(), snippet, scope, result) {
    for (const Scope::Variable& variable : scope.variables) {
      if (variable.value) inputs_.push_back(computed_type(variable.dtype));
      if (variable.name == result) result_ = computed_type(variable.dtype);
    }
  }

  const std::string& label() const { return function_.label(); }
  int arity() const { return static_cast<int>(inputs_.size()); }

  std::string call(ElementSource& source, std::span<const std::string> operands) const {
    std::vector<std::string> arguments;
    for (int i = 0; i < arity(); ++i) arguments.push_back(to_snippet(inputs_[i], operands[i]));
    return from_snippet(result_, function_.call(source, arguments));
  }

  void check(gpu::Gpu& gpu) const {
    ElementSource source(gpu.traits().dialect);
    std::vector<std::string> operands;
    for (const DType dtype : inputs_) {
      operands.push_back(
          concat("((GLOBAL ", source.computed_type(dtype), "*)data)[", operands.size(), "]"));
    }
    const std::string entry = concat("KERNEL(GLOBAL ", source.computed_type(result_),
                                     "* data) { *data = ", call(source, operands), "; }\n");
    function_.explaining_errors([&] {
      gpu.compile(concat(gpu::prelude(source.dialect()), source.definitions(), entry), {});
    });
  }

 private:
  DeviceFunction function_;
  std::vector<DType> inputs_;
  DType result_ = {};
};

class Operation final : public gpu::CustomSource {
 public:
  Operation(const Snippet& snippet, Formula formula, std::optional<Formula> identity = {},
            const Op* combine = nullptr)
      : name_(snippet.setting().name),
        formula_(std::move(formula)),
        identity_(std::move(identity)) {
    op_.name = name_;
    op_.index = Op::unlisted;
    op_.cost = cost_of(snippet);
    op_.family = identity_ ? Family::reduction : Family::elementwise;
    op_.arity = identity_ ? 1 : formula_.arity();
    op_.combine = combine;
    gpu::attach_source(op_, *this);
  }

  const Op& op() const { return op_; }

  std::string expression(ElementSource& source,
                         std::span<const std::string> operands) const override {
    return formula_.call(source, operands);
  }

  std::string identity(ElementSource& source) const override {
    return identity_.value().call(source, {});
  }

 private:
  std::string name_;
  Formula formula_;
  std::optional<Formula> identity_;
  UsersOp op_{};
};

/// `make` may let other threads in. Graphs refer to what it makes by address, so that is never
/// freed.
const Op& make_once(const gpu::Gpu& gpu, const Snippet& snippet, std::string_view labels,
                    FunctionRef<const Op&()> make) {
  static auto& known = *new std::map<std::string, const Op*>;
  const std::string key = concat(gpu.name(), " ", labels, " ", snippet.setting().name);
  if (!known.contains(key)) known.try_emplace(key, &make());
  return *known.at(key);
}

}  // namespace

const Op& operation_from(gpu::Gpu& gpu, const Snippet& snippet, const Scope& scope,
                         std::string_view result) {
  const Formula formula(gpu, snippet, scope, result);
  return make_once(gpu, snippet, formula.label(), [&]() -> const Op& {
    formula.check(gpu);
    return (new Operation(snippet, formula))->op();
  });
}

const Op& raw_loop_from(gpu::Gpu& gpu, const Snippet& snippet, const Scope& scope,
                        std::string_view result) {
  auto loop = std::make_unique<DeviceRawLoop>(gpu.traits(), snippet, scope, result);
  return make_once(gpu, snippet, loop->label(), [&]() -> const Op& {
    loop->compile(gpu);
    return loop.release()->attached();
  });
}

const Op& reduction_from(gpu::Gpu& gpu, const Snippet& combine, const Snippet& identity,
                         const Scope& scope) {
  const Scope::Variable& result = scope.variables.back();
  const Op& on_elements = operation_from(gpu, combine, scope, result.name);
  const Formula step(gpu, combine, scope, result.name);
  const Formula start(gpu, identity, {scope.types, {result}}, result.name);
  return make_once(gpu, combine, step.label() + start.label(), [&]() -> const Op& {
    start.check(gpu);
    return (new Operation(combine, step, start, &on_elements))->op();
  });
}

}  // namespace plait::kernel
