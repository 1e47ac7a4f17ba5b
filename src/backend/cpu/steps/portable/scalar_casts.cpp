/// Casts from and to float16 and the complex types.
#include "backend/cpu/steps/convert.h"
#include "backend/cpu/steps/scalar_loop.h"
#include "backend/cpu/steps/table.h"
#include "ops/elementwise/definition.h"

namespace plait::cpu::portable {
namespace {

template <class To, class From>
To cast(From x) {
  if constexpr (std::is_same_v<From, Float16>) {
    return cast<To>(static_cast<float>(x));
  } else if constexpr (std::is_same_v<To, bool>) {
    return x != From();
  } else if constexpr (ops::OneComplex<To> && ops::OneComplex<From>) {
    return static_cast<To>(x);
  } else if constexpr (ops::OneComplex<To>) {
    return static_cast<typename To::value_type>(x);
  } else if constexpr (ops::OneComplex<From>) {
    return cast<To>(x.real());
  } else if constexpr (std::is_same_v<To, Float16>) {
    return Float16(static_cast<double>(x));
  } else {
    return convert<To>(Vector<From, 2>{x})[0];
  }
}

template <class From, class To>
struct Cast {
  /// A byte that holds a bool may hold any value.
  using Input = std::conditional_t<std::is_same_v<From, bool>, uint8_t, From>;

  static auto apply(Input x) {
    const To result = cast<To>(static_cast<From>(x));
    if constexpr (ops::OneComplex<To>) {
      // As a class it would be put together on the stack, and loading it from there stalls.
      return Vector<typename To::value_type, 2>{result.real(), result.imag()};
    } else {
      return result;
    }
  }
};

template <class From, class To>
constexpr Kernel scalar_cast() {
  if constexpr (std::is_same_v<From, To> ||
                (std::is_arithmetic_v<From> && std::is_arithmetic_v<To>)) {
    return nullptr;
  } else {
    return scalar_loop<Cast<From, To>, typename Cast<From, To>::Input, 1>;
  }
}

template <class From, class... To>
void add_casts_from(StepTable& table, ops::List<To...> /*types*/) {
  table.set_casts(dtype_of<From>, {scalar_cast<From, To>()...});
}

}  // namespace

void add_scalar_casts(StepTable& table) {
  ops::for_each(ops::Types(), [&]<class From>(From) { add_casts_from<From>(table, ops::Types()); });
}

}  // namespace plait::cpu::portable
