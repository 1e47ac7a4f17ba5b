/// Casts between bools, integers and floats.
#include <algorithm>

#include "backend/cpu/steps/loops.h"
#include "backend/cpu/steps/vector_steps.h"
#include "ops/elementwise/definition.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {
namespace {

template <class From, class To>
struct Cast {
  static constexpr int lanes = simd::native_bytes / std::max(sizeof(From), sizeof(To));
  using Input = Vector<From, lanes>;

  static auto apply(Input x) { return convert<To>(x); }
};

template <class From>
struct Cast<From, bool> {
  using Input = Lanes<From>;

  static simd::TruthOf<Input> apply(Input x) { return {x != 0}; }
};

template <class To>
struct Cast<bool, To> {
  using Input = simd::TruthOf<Lanes<To>>;

  static Lanes<To> apply(Input x) {
    return Lanes<To>(x.mask & simd::Mask<Lanes<To>>(simd::splat<Lanes<To>>(1)));
  }
};

#if defined(__AVX2__)

using Halves = Vector<uint16_t, lane_count<Lanes<float>>>;

struct WidenHalves {
#if defined(__AVX512F__)
  static Lanes<float> apply(Halves x) { return _mm512_maskz_cvtph_ps(0xffff, __m256i(x)); }
#else
  static Lanes<float> apply(Halves x) { return _mm256_cvtph_ps(__m128i(x)); }
#endif
};

struct NarrowToHalves {
  static constexpr int mode = _MM_FROUND_TO_NEAREST_INT;
#if defined(__AVX512F__)
  static Halves apply(Lanes<float> x) { return Halves(_mm512_maskz_cvtps_ph(0xffff, x, mode)); }
#else
  static Halves apply(Lanes<float> x) { return Halves(_mm256_cvtps_ph(x, mode)); }
#endif
};

#endif

template <class From, class To>
constexpr Kernel vector_cast() {
  constexpr bool wraps = std::integral<From> || sizeof(To) < 4;
  constexpr bool extends = std::floating_point<To> || sizeof(To) > sizeof(From);
  if constexpr (!std::is_arithmetic_v<From> || !std::is_arithmetic_v<To>) {
    return nullptr;
  } else if constexpr (std::signed_integral<To> && wraps) {
    return vector_cast<From, std::make_unsigned_t<To>>();
  } else if constexpr (std::signed_integral<From> && !extends) {
    return vector_cast<std::make_unsigned_t<From>, To>();
  } else if constexpr (std::is_same_v<From, To> && !ops::OneInteger<To>) {
    return nullptr;
  } else {
    return Loops<Cast<From, To>, typename Cast<From, To>::Input>::generic;
  }
}

template <class From, class... To>
void add_casts_from(StepTable& table, ops::List<To...> /*types*/) {
  table.set_casts(dtype_of<From>, {vector_cast<From, To>()...});
}

}  // namespace

void add_casts(StepTable& table) {
  ops::for_each(ops::Types(), [&]<class From>(From) { add_casts_from<From>(table, ops::Types()); });
#if defined(__AVX2__)
  table.cast(DType::float16, DType::float32) = Loops<WidenHalves, Halves>::generic;
  table.cast(DType::float32, DType::float16) = Loops<NarrowToHalves, Lanes<float>>::generic;
#endif
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu
