#include "base/shared_library.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace plait {
namespace {

TEST(SharedLibrary, OpensTheFirstThatExistsAndCallsIntoIt) {
  const SharedLibrary library = SharedLibrary::open({"libplait_absent.so", "libm.so.6"});
  const Entry<double(double, int)> scale{library, "ldexp"};
  EXPECT_EQ(library.name(), "libm.so.6");
  EXPECT_EQ(scale(3, 4), 48);
}

TEST(SharedLibrary, WhatIsMissingIsAnError) {
  EXPECT_THROW(SharedLibrary::open({"libplait_absent.so"}), RuntimeError);
  const SharedLibrary library = SharedLibrary::open({"libm.so.6"});
  EXPECT_FALSE(library.has("plait_absent"));
  EXPECT_THROW(library.address_of("plait_absent"), RuntimeError);
}

}  // namespace
}  // namespace plait
