#include "array/abi/dlpack.h"

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <thread>

#include "array/creation.h"
#include "array/write.h"

namespace plait {
namespace {

// DLPack's specification fixes these, for 64-bit machines.
static_assert(sizeof(PlaitDLTensor) == 48 && offsetof(PlaitDLTensor, shape) == 24);
static_assert(sizeof(PlaitDLManagedTensor) == 64);
static_assert(offsetof(PlaitDLManagedTensorVersioned, dl_tensor) == 32);

/// Three numbers, lent backwards.
struct Lender {
  ManagedTensor lend() {
    tensor.manager_ctx = this;
    tensor.deleter = [](PlaitDLManagedTensorVersioned* self) {
      ++static_cast<Lender*>(self->manager_ctx)->returns;
    };
    tensor.dl_tensor = {
        &numbers[2], {PLAIT_DL_CPU, 0}, 1, {PLAIT_DL_INT, 32, 1}, &extent, &step, 0};
    return ManagedTensor(&tensor);
  }

  std::array<int32_t, 3> numbers{1, 2, 3};
  int64_t extent = 3;
  int64_t step = -1;
  int returns = 0;
  PlaitDLManagedTensorVersioned tensor{{1, 3}, nullptr, nullptr, 0, {}};
};

TEST(DLPack, EveryDTypeHasACodeOfItsOwn) {
  for (int index = 0; index < dtype_count; ++index) {
    const auto dtype = static_cast<DType>(index);
    EXPECT_EQ(from_dlpack(to_dlpack(dtype)), dtype);
  }
}

TEST(DLPack, ABorrowedTensorIsWrittenInPlaceAndReturnedOnce) {
  Lender lender;
  {
    const Array array = from_dlpack(lender.lend());
    assign(array, arange(Number(7), Number(10), Number(1)));
    EXPECT_EQ(lender.numbers, (std::array{9, 8, 7}));
    EXPECT_EQ(lender.returns, 0);
  }
  EXPECT_EQ(lender.returns, 1);
}

TEST(DLPack, ARefusedTensorIsReturnedAtOnce) {
  Lender lender;
  lender.tensor.version.major = 2;
  EXPECT_THROW(from_dlpack(lender.lend()), ExchangeError);
  EXPECT_EQ(lender.returns, 1);
}

TEST(DLPack, AnArrayIsSharedUntilAnotherThreadEndsTheLoan) {
  const Array array = zeros({5}, DType::float64);
  ManagedTensor tensor = to_dlpack(array);
  assign(array, Number(2.5));
  EXPECT_EQ(static_cast<double*>(tensor->dl_tensor.data)[4], 2.5);
  EXPECT_TRUE(array.is_shared());
  std::thread([&] { tensor.reset(); }).join();
  EXPECT_FALSE(array.is_shared());
}

}  // namespace
}  // namespace plait
