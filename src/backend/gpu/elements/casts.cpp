/// Conversions between dtypes, with the CPU's values where C has none.
#include "backend/gpu/elements/definition.h"
#include "backend/gpu/elements/functions.h"
#include "base/text.h"

namespace plait::gpu {
namespace elements {
namespace {

constexpr Definition definitions[] = {
    {"pair", complexes, R"(
  T z;
  z.x = x;
  z.y = y;
  return z;)",
     "T(R x, R y)"},
    {"is_nonzero", reals, "a != 0", "Truth(T a)"},
    {"is_nonzero", complexes, "a.x != 0 || a.y != 0", "Truth(T a)"},

    // Neither language needs a header or an extension to convert 16 bits to a float and back.
    {"unpack", halves | in_cuda, R"(
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;)",
     "T(unsigned short bits)"},
    {"pack", halves | in_cuda, R"(
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;)",
     "unsigned short(T value)"},
    {"unpack", halves | in_opencl, "vload_half(0, (const half*)&bits)", "T(unsigned short bits)"},
    {"pack", halves | in_opencl, R"(
  unsigned short bits;
  vstore_half_rte(value, 0, (half*)&bits);
  return bits;)",
     "unsigned short(T value)"},
    {"rounded", halves, "@unpack(@pack(a))", "T(T a)"},

    // Rounding to an odd last bit keeps what a second rounding needs to be right.
    {"odd_float", set_of(DType::float64), R"(
  union { float value; unsigned int bits; } nearest;
  nearest.value = (float)a;
  const T back = nearest.value;
  if (back != a) nearest.bits = (nearest.bits - (fabs(back) > fabs(a))) | 1;
  return nearest.value;)",
     "float(T a)"},

    // What is out of range gives the least integer, and a negative number wraps in an unsigned one.
    {"to_int32", floats, "fabs(a) < 2147483648.0 ? (int)a : (int)0x80000000U", "int(T a)"},
    {"to_int64", floats, "fabs(a) < 0x1.0p63 ? (long)a : (long)0x8000000000000000UL", "long(T a)"},
    {"to_uint32", floats, "a >= 0x1.0p31 ? @to_int32(a - 0x1.0p31) ^ 0x80000000U : @to_int32(a)",
     "unsigned int(T a)"},
    {"to_uint64", floats,
     "a >= 0x1.0p63 ? @to_int64(a - 0x1.0p63) ^ 0x8000000000000000UL : @to_int64(a)",
     "unsigned long(T a)"},
};

std::string plain_cast(DType to, std::string_view operand) {
  return concat("((", type_name(to), ")(", operand, "))");
}

std::string float_to_integer(ElementSource& source, DType from, DType to,
                             std::string_view operand) {
  if (itemsize(to) >= itemsize(DType::int32)) {
    return call(source, concat("to_", to), from, {operand});
  }
  return plain_cast(to, call(source, "to_int32", from, {operand}));
}

std::string to_half(ElementSource& source, DType from, std::string_view operand) {
  // An integer that a float can't hold exactly is infinite as a float16.
  const std::string single = from == DType::float64 ? call(source, "odd_float", from, {operand})
                                                    : source.cast(from, DType::float32, operand);
  return call(source, "rounded", DType::float16, {single});
}

}  // namespace

Definitions cast_definitions() { return definitions; }

}  // namespace elements

std::string ElementSource::cast(DType from, DType to, std::string_view operand) {
  using elements::call;
  if (from == to || elements::widened(from) == to) return std::string(operand);
  from = elements::widened(from);
  if (to == DType::boolean) return call(*this, "is_nonzero", from, {operand});

  const DType part = real_dtype(from);
  const std::string real = is_complex(from) ? concat("(", operand, ").x") : std::string(operand);
  if (is_complex(to)) {
    const std::string imag = is_complex(from) ? concat("(", operand, ").y") : "0";
    return call(*this, "pair", to, {cast(part, real_dtype(to), real), imag});
  }
  if (to == DType::float16) return elements::to_half(*this, part, real);
  if (is_floating(part) && is_integer(to)) return elements::float_to_integer(*this, part, to, real);
  return elements::plain_cast(to, real);
}

}  // namespace plait::gpu
