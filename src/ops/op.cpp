#include "ops/op.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "ops/elementwise/all.h"

namespace plait {
namespace {

/// The result's type for each input type that an operation is defined for.
using Results = std::array<std::optional<DType>, dtype_count>;

template <class Definition, class T>
constexpr std::optional<DType> result_for() {
  if constexpr (ops::Takes<Definition, ops::VectorOf<T>>) {
    return ops::dtype_in<ops::Result<Definition, ops::VectorOf<T>>>();
  } else if constexpr (ops::Takes<Definition, T>) {
    return ops::dtype_in<ops::Result<Definition, T>>();
  } else if constexpr (std::is_same_v<T, Float16>) {
    const auto widened = result_for<Definition, float>();
    return widened == DType::float32 ? DType::float16 : widened;
  } else {
    return std::nullopt;
  }
}

template <class Definition, class... Types>
constexpr Results results_of(ops::List<Types...> /*types*/) {
  return {result_for<Definition, Types>()...};
}

/// The type from which the search for a kernel starts.
std::optional<DType> least_input(TypeRule rule, DType common) {
  if (rule == TypeRule::logical) return DType::boolean;
  if (rule == TypeRule::numeric && common == DType::boolean) return std::nullopt;
  if (rule == TypeRule::ratio && !is_inexact(common)) return DType::float64;
  return common;
}

/// As in NumPy, the first kernel to which the operands cast safely.
std::optional<KernelTypes> choose_kernel(TypeRule rule, const Results& results, DType common) {
  const std::optional<DType> least = least_input(rule, common);
  for (int index = 0; least && index < dtype_count; ++index) {
    const auto input = static_cast<DType>(index);
    if (results[index] && can_cast(*least, input)) return KernelTypes{input, *results[index]};
  }
  return std::nullopt;
}

class OpTable {
 public:
  OpTable() {
    ops::for_each_definition([this]<class Definition>(Definition) {
      static constexpr Results results = results_of<Definition>(ops::Types());
      add(Definition::info, Family::elementwise, Definition::arity, results);
    });
    add_for_all_types({.name = "astype", .types = TypeRule::given}, Family::elementwise, 1);
    add_for_all_types({.name = "position", .types = TypeRule::given}, Family::generator, 0);
    add_opaque_operations();
    for (const std::string_view name : {"sum", "prod", "min", "max"}) {
      add_for_all_types({.name = name}, Family::reduction, 1);
    }
    for (const std::string_view name : {"argmin", "argmax"}) {
      add_for_all_types({.name = name, .types = TypeRule::index}, Family::reduction, 1);
    }
  }

  std::span<const Op> entries() const { return entries_; }

 private:
  void add_opaque_operations() {
    add_for_all_types({.name = "matmul"}, Family::opaque, 2);
    add_for_all_types({.name = "gather", .cost = Cost::transcendental}, Family::opaque, 2);
    for (const std::string_view name : {"scatter", "scatter_add"}) {
      add_for_all_types({.name = name, .updates_first_input = true}, Family::opaque, 3);
    }
    for (const std::string_view name : {"cumsum", "cumprod", "transfer"}) {
      add_for_all_types({.name = name}, Family::opaque, 1);
    }
    Results positions;
    positions[index_of(DType::int64)] = DType::int64;
    add({.name = "check_positions", .types = TypeRule::index}, Family::opaque, 3, positions);
  }

  void add(const OpInfo& info, Family family, int arity, Results results) {
    if (!info.on_bools.empty()) results[index_of(DType::boolean)] = DType::boolean;
    Op op{info, family, arity, static_cast<int>(entries_.size()), {}};
    for (int common = 0; common < dtype_count; ++common) {
      op.kernel_types[common] = choose_kernel(info.types, results, static_cast<DType>(common));
    }
    entries_.push_back(op);
  }

  void add_for_all_types(const OpInfo& info, Family family, int arity) {
    Results results;
    for (int index = 0; index < dtype_count; ++index) {
      results[index] = info.types == TypeRule::index ? DType::int64 : static_cast<DType>(index);
    }
    add(info, family, arity, results);
  }

  std::vector<Op> entries_;
};

}  // namespace

std::span<const Op> all_ops() {
  static const OpTable table;
  return table.entries();
}

const Op* find_op(std::string_view name) {
  const auto ops = all_ops();
  const auto found = std::ranges::find_if(
      ops, [name](const Op& op) { return op.name == name || op.alias == name; });
  return name.empty() || found == ops.end() ? nullptr : &*found;
}

const Op& op_named(std::string_view name) {
  const Op* found = find_op(name);
  PLAIT_INVARIANT(found != nullptr);
  return *found;
}

}  // namespace plait
