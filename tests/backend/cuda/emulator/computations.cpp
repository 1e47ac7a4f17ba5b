/// The instructions that compute one value from others. Those that a card only approximates are as
/// accurate here as the C library.

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <functional>
#include <limits>
#include <stdexcept>

#include "base/float16.h"
#include "ptx.h"

namespace emulator {
namespace {

using enum Flag;
using Op = const Instruction&;
using In = const Inputs&;
using Wide = __int128;

double flushed(Op op, Type type, double x) {
  const bool is_tiny = type.bits == 32 && std::fabs(x) < std::numeric_limits<float>::min();
  return op.has(ftz) && is_tiny ? std::copysign(0.0, x) : x;
}

double real(Op op, uint64_t bits) {
  if (op.source.bits == 64) return std::bit_cast<double>(bits);
  if (op.source.bits == 16) {
    return static_cast<float>(std::bit_cast<plait::Float16>(static_cast<uint16_t>(bits)));
  }
  return flushed(op, op.source, std::bit_cast<float>(static_cast<uint32_t>(bits)));
}

template <class Real>
uint64_t rounded(Op op, Real x) {
  if (op.has(sat)) x = x > 0 ? std::min<Real>(x, 1) : 0;
  if (op.type.bits == 64) return std::bit_cast<uint64_t>(static_cast<double>(x));
  if (op.type.bits == 16) return std::bit_cast<uint16_t>(plait::Float16(static_cast<double>(x)));
  return std::bit_cast<uint32_t>(static_cast<float>(flushed(op, op.type, static_cast<float>(x))));
}

Wide whole(Op op, uint64_t bits) {
  const uint64_t value = op.source.extend(bits);
  return op.source.kind == 's' ? Wide{static_cast<int64_t>(value)} : Wide{value};
}

class Rounding {
 public:
  explicit Rounding(Op op)
      : mode_(op.has(rz)   ? FE_TOWARDZERO
              : op.has(rm) ? FE_DOWNWARD
              : op.has(rp) ? FE_UPWARD
                           : FE_TONEAREST) {
    if (mode_ != FE_TONEAREST) std::fesetround(mode_);
  }
  ~Rounding() {
    if (mode_ != FE_TONEAREST) std::fesetround(FE_TONEAREST);
  }

 private:
  int mode_;
};

/// A double has so many more digits than a float that rounding twice does no harm.
template <auto function>
uint64_t on_reals(Op op, In in, bool& /*carry*/) {
  const Rounding rounding(op);
  const volatile double x = real(op, in[0]);  // These keep the arithmetic within the rounding mode.
  const volatile uint64_t result = rounded<double>(op, function(x, real(op, in[1])));
  return result;
}

template <auto function>
uint64_t on_wholes(Op op, In in, bool& /*carry*/) {
  return function(whole(op, in[0]), whole(op, in[1]));
}

template <auto function>
uint64_t on_either(Op op, In in, bool& carry) {
  return (op.type.kind == 'f' ? on_reals<function> : on_wholes<function>)(op, in, carry);
}

uint64_t sum(Op op, uint64_t a, uint64_t b, int sign, bool uses_carry, bool& carry) {
  const Type bits{'u', op.type.bits};
  const Wide total = bits.extend(a) + sign * (Wide{bits.extend(b)} + (uses_carry && carry));
  if (op.has(cc)) carry = total >> bits.bits != 0;
  return total;
}

template <int sign, bool uses_carry>
uint64_t add(Op op, In in, bool& carry) {
  if (op.type.kind != 'f') return sum(op, in[0], in[1], sign, uses_carry, carry);
  return on_reals<[](double a, double b) { return sign == 1 ? a + b : a - b; }>(op, in, carry);
}

uint64_t multiply(Op op, In in, bool& carry) {
  if (op.type.kind == 'f') return on_reals<std::multiplies{}>(op, in, carry);
  const auto product = static_cast<unsigned __int128>(whole(op, in[0])) * whole(op, in[1]);
  return op.has(hi) ? product >> op.type.bits : product;
}

template <bool uses_carry>
uint64_t multiply_add(Op op, In in, bool& carry) {
  const uint64_t product = multiply(op, in, carry);
  return op.has(wide) ? product + in[2] : sum(op, product, in[2], 1, uses_carry, carry);
}

uint64_t fused(Op op, In in, bool& /*carry*/) {
  const Rounding rounding(op);
  const volatile double a = real(op, in[0]), b = real(op, in[1]), c = real(op, in[2]);
  const volatile double result = op.type.bits == 64 ? std::fma(a, b, c) : std::fmaf(a, b, c);
  return rounded<double>(op, result);
}

/// What a card gives for a division by zero is unspecified, so this is no likely right answer.
constexpr Wide garbage = 0x5a5a5a5a5a5a5a5a;

uint64_t divide(Op op, In in, bool& carry) {
  if (op.type.kind == 'f') return on_reals<std::divides{}>(op, in, carry);
  return on_wholes<[](Wide a, Wide b) { return b == 0 ? garbage : a / b; }>(op, in, carry);
}

template <bool is_max>
uint64_t extreme(Op op, In in, bool& /*carry*/) {
  if (op.type.kind != 'f') return in[(whole(op, in[0]) < whole(op, in[1])) == is_max];
  const double a = real(op, in[0]), b = real(op, in[1]);
  if (std::isnan(a) || std::isnan(b)) return in[std::isnan(a) != op.has(nan)];
  return in[(a == b ? std::signbit(a) : a < b) == is_max];
}

uint64_t convert(Op op, In in, bool& /*carry*/) {
  const Rounding rounding(op);
  volatile long double x = op.source.kind == 'f' ? static_cast<long double>(real(op, in[0]))
                                                 : static_cast<long double>(whole(op, in[0]));
  if (op.has(integral)) x = std::nearbyint(x);
  if (op.type.kind == 'f') {
    const volatile uint64_t result = rounded<long double>(op, x);
    return result;
  }
  if (op.source.kind != 'f' && !op.has(sat)) return op.type.extend(whole(op, in[0]));
  const Wide half = Wide{1} << (op.type.bits - 1);
  if (std::isnan(x)) return op.source.bits == 64 || op.type.bits == 64 ? half : 0;
  const Wide least = op.type.kind == 's' ? -half : 0;
  return static_cast<Wide>(std::clamp<long double>(+x, least, least + 2 * half - 1));
}

uint64_t compare(Op op, In in, bool& /*carry*/) {
  const std::partial_ordering order = op.source.kind == 'f' ? real(op, in[0]) <=> real(op, in[1])
                                                            : whole(op, in[0]) <=> whole(op, in[1]);
  const bool holds = op.has(order < 0    ? less
                            : order == 0 ? equal
                            : order > 0  ? greater
                                         : unordered);
  const bool other = in[2] & 1;
  if (op.has(both)) return holds && other;
  return op.has(either) ? holds || other : op.has(differ) ? holds != other : holds;
}

uint64_t shift_left(Op /*op*/, In in, bool& /*carry*/) {
  return static_cast<uint32_t>(in[1]) < 64 ? in[0] << static_cast<uint32_t>(in[1]) : 0;
}

uint64_t shift_right(Op op, In in, bool& /*carry*/) {
  return whole(op, in[0]) >> std::min<uint32_t>(in[1], 64);
}

uint64_t pair_of(In in) { return in[1] << 32 | static_cast<uint32_t>(in[0]); }

uint64_t funnel_shift(Op op, In in, bool& /*carry*/) {
  const uint32_t count = op.has(clamp) ? std::min<uint32_t>(in[2], 32) : in[2] & 31;
  return op.has(l) ? pair_of(in) << count >> 32 : pair_of(in) >> count;
}

uint64_t permute(Op /*op*/, In in, bool& /*carry*/) {
  uint64_t result = 0;
  for (int byte = 0; byte < 4; ++byte) {
    const uint64_t choice = in[2] >> 4 * byte, chosen = pair_of(in) >> 8 * (choice & 7) & 0xff;
    result |= (choice & 8 ? (chosen >> 7) * 0xff : chosen) << 8 * byte;
  }
  return result;
}

uint64_t extract_field(Op op, In in, bool& /*carry*/) {
  const Type field{op.type.kind, std::min<int>(in[2] & 0xff, 64)};
  return field.bits == 0 ? 0 : field.extend(whole(op, in[0]) >> std::min<int>(in[1] & 0xff, 64));
}

uint64_t insert_field(Op /*op*/, In in, bool& /*carry*/) {
  const int start = in[2] & 0xff;
  if (start >= 64) return in[1];
  const uint64_t mask = static_cast<uint64_t>((Wide{1} << std::min<int>(in[3] & 0xff, 64)) - 1);
  return (in[1] & ~(mask << start)) | (in[0] & mask) << start;
}

uint64_t highest_bit(Op op, In in, bool& /*carry*/) {
  const Wide value = whole(op, in[0]);
  const int position = static_cast<int>(std::bit_width<uint64_t>(value < 0 ? ~value : value)) - 1;
  return op.has(shiftamt) && position >= 0 ? op.type.bits - 1 - position : position;
}

uint64_t reverse_bits(Op op, In in, bool& /*carry*/) {
  uint64_t result = 0;
  for (int bit = 0; bit < op.type.bits; ++bit) result = result << 1 | (in[0] >> bit & 1);
  return result;
}

uint64_t sign_bit(Op op) { return uint64_t{1} << (op.type.bits - 1); }

const std::map<std::string, Compute> computations = {
    {"mov", [](Op, In in, bool&) { return in[0]; }},
    {"cvta",
     [](Op op, In in, bool&) { return op.has(to) ? in[0] - op.window : in[0] + op.window; }},
    {"cvt", convert},
    {"selp", [](Op, In in, bool&) { return in[~in[2] & 1]; }},
    {"setp", compare},
    {"add", add<1, false>},
    {"addc", add<1, true>},
    {"sub", add<-1, false>},
    {"subc", add<-1, true>},
    {"mul", multiply},
    {"mad", multiply_add<false>},
    {"madc", multiply_add<true>},
    {"fma", fused},
    {"div", divide},
    {"rem", on_wholes<[](Wide a, Wide b) { return b == 0 ? garbage : a % b; }>},
    {"min", extreme<false>},
    {"max", extreme<true>},
    {"neg", on_either<[](auto x, auto) { return -x; }>},
    {"abs", on_either<[](auto x, auto) { return x < 0    ? -x
                                                : x == 0 ? 0
                                                         : x; }>},
    {"copysign",
     [](Op op, In in, bool&) { return (in[0] & sign_bit(op)) | (in[1] & ~sign_bit(op)); }},
    {"rcp", on_reals<[](double x, double) { return 1 / x; }>},
    {"sqrt", on_reals<[](double x, double) { return std::sqrt(x); }>},
    {"rsqrt", on_reals<[](double x, double) { return 1 / std::sqrt(x); }>},
    {"ex2", on_reals<[](double x, double) { return std::exp2(x); }>},
    {"lg2", on_reals<[](double x, double) { return std::log2(x); }>},
    {"and", on_wholes<std::bit_and{}>},
    {"or", on_wholes<std::bit_or{}>},
    {"xor", on_wholes<std::bit_xor{}>},
    {"not", [](Op, In in, bool&) { return ~in[0]; }},
    {"shl", shift_left},
    {"shr", shift_right},
    {"shf", funnel_shift},
    {"prmt", permute},
    {"bfe", extract_field},
    {"bfi", insert_field},
    {"bfind", highest_bit},
    {"brev", reverse_bits},
    {"popc", on_wholes<[](uint64_t x, Wide) { return std::popcount(x); }>},
    {"clz",
     [](Op op, In in, bool&) -> uint64_t {
       return op.type.bits - std::bit_width(op.type.extend(in[0]));
     }},
    // Only as atomic operations, whose first input is what memory held.
    {"exch", [](Op, In in, bool&) { return in[1]; }},
    {"cas",
     [](Op op, In in, bool&) { return whole(op, in[0]) == whole(op, in[1]) ? in[2] : in[0]; }},
    // Threads take turns, so memory needs no fence.
    {"membar", [](Op, In, bool&) { return uint64_t{0}; }},
};

}  // namespace

Compute find_computation(const std::string& name) {
  if (!computations.contains(name)) throw std::runtime_error("unknown instruction " + name);
  return computations.at(name);
}

}  // namespace emulator
