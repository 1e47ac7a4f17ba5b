#include "backend/gpu/elements/elements.h"

#include <gtest/gtest.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "backend/cuda/nvrtc.h"
#include "backend/gpu/dialect.h"
#include "base/error.h"
#include "base/pooled.h"
#include "ops/typing.h"

namespace plait::gpu {
namespace {

constexpr std::array dialects{Dialect::cuda, Dialect::opencl};

std::vector<DType> all_dtypes() {
  std::vector<DType> dtypes;
  for (int index = 0; index < dtype_count; ++index) dtypes.push_back(static_cast<DType>(index));
  return dtypes;
}

bool is_wide(DType dtype) { return real_dtype(dtype) == DType::float64; }

/// Stores each operation, fold and cast of one dtype's values, leaving out casts to wide types
/// unless `with_doubles`.
class KernelOfEverything {
 public:
  KernelOfEverything(Dialect dialect, DType dtype, bool with_doubles)
      : source_(dialect), dtype_(dtype) {
    for (const Op& op : all_ops()) {
      const auto& types = op.kernel_types[index_of(dtype)];
      if (!types || types->input != dtype) continue;
      if (op.family == Family::elementwise) add_operation(op, types->result);
      if (op.family == Family::reduction) add_reduction(op);
    }
    for (const DType to : all_dtypes()) {
      if (with_doubles || !is_wide(to)) store(to, source_.cast(dtype, to, operand(0)));
    }
  }

  std::string text() {
    return concat(source_.definitions(), "KERNEL(GLOBAL const ", source_.stored_type(dtype_),
                  "* in, GLOBAL char* out) {\n", body_, "}\n");
  }

 private:
  std::string operand(int index) { return source_.from_stored(dtype_, concat("in[", index, "]")); }

  void add_operation(const Op& op, DType result) {
    std::vector<std::string> operands;
    for (int index = 0; index < op.arity; ++index) operands.push_back(operand(index));
    if (op.typed_input() == 1) operands[0] = source_.cast(dtype_, DType::boolean, operands[0]);
    store(result, source_.expression(op, dtype_, result, operands));
  }

  void add_reduction(const Op& op) {
    const DType total = ElementSource::accumulator_of(op, dtype_);
    const std::string start = source_.identity(op, total);
    if (folding_op(op) == nullptr) {
      store(DType::boolean, source_.beats(op, dtype_, operand(0), start));
    } else {
      store(total, source_.combine(op, total, start, source_.cast(dtype_, total, operand(0))));
    }
  }

  void store(DType dtype, const std::string& value) {
    body_ += concat("*(GLOBAL ", source_.stored_type(dtype), "*)(out + ", max_itemsize * stores_++,
                    ") = ", source_.to_stored(dtype, value), ";\n");
  }

  ElementSource source_;
  DType dtype_;
  std::string body_;
  int stores_ = 0;
};

TEST(GpuElements, EveryKernelOfTheTableHasAnExpression) {
  for (const Op& op : all_ops()) {
    for (const auto& types : op.kernel_types) {
      if (op.family != Family::elementwise || !types) continue;
      EXPECT_TRUE(has_expression(op, types->input, types->result))
          << op.name << " on " << describe(types->input);
    }
  }
}

TEST(GpuElements, WhatTheTableLacksHasNone) {
  EXPECT_FALSE(has_expression(op_named("sin"), DType::int32, DType::float64));
  EXPECT_FALSE(has_expression(op_named("floor"), DType::complex64, DType::complex64));
  EXPECT_FALSE(has_expression(op_named("sum"), DType::float32, DType::float32));
}

TEST(GpuElements, NarrowTypesNeedNoDoubles) {
  for (const Dialect dialect : dialects) {
    for (const DType dtype : all_dtypes()) {
      const std::string text = KernelOfEverything(dialect, dtype, false).text();
      EXPECT_EQ(text.find("double") != std::string::npos, is_wide(dtype)) << describe(dtype);
    }
  }
}

TEST(GpuElements, EverythingCompilesUnderNvrtcWithoutAWarning) {
  if (address_sanitizer) GTEST_SKIP() << "NVRTC keeps memory that would be reported as leaked";
  std::optional<cuda::Nvrtc> nvrtc;
  try {
    nvrtc.emplace(/*toolkit=*/13, /*architecture=*/80);
  } catch (const RuntimeError& error) {
    GTEST_SKIP() << error.what();
  }
  const std::array<std::string, 1> only_to_ptx{"-arch=compute_80"};
  for (const DType dtype : all_dtypes()) {
    const std::string text = KernelOfEverything(Dialect::cuda, dtype, true).text();
    EXPECT_EQ(nvrtc->compile(concat(prelude(Dialect::cuda), text), only_to_ptx).log, "");
  }
}

TEST(GpuElements, OnlyWhatIsCalledIsDefinedAndOnlyOnce) {
  ElementSource source(Dialect::opencl);
  const std::array<std::string, 2> operands{"x", "y"};
  for (int time = 0; time < 2; ++time) {
    EXPECT_EQ(source.expression(op_named("add"), DType::float32, DType::float32, operands),
              "add_float32(x, y)");
  }
  EXPECT_EQ(source.definitions(),
            "FUNCTION float add_float32(float a, float b) { return a + b; }\n");
}

}  // namespace
}  // namespace plait::gpu
