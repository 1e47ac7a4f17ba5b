#include "kernel/native_function.h"

#include <gtest/gtest.h>

#include <array>

#include "array/creation.h"
#include "array/evaluation/booking.h"
#include "array/evaluation/submission.h"
#include "device/cpu_stream.h"
#include "device/devices.h"

namespace plait::kernel {
namespace {

std::vector<Declaration> declarations_in(std::string_view source) {
  return find_declarations(tokenize(source));
}

TEST(Declarations, ParametersLoseTheirNamesAndBrackets) {
  const auto found = declarations_in(
      "int f(const float* restrict x, unsigned long, register real y[static 3], struct p q,"
      "      __attribute__((unused)) int z) { return 0; }");
  ASSERT_EQ(found.size(), 1U);
  std::string types;
  for (const auto& parameter : found[0].parameters) types += parameter.type + ";";
  EXPECT_EQ(types, "const float* restrict;unsigned long;real*;struct p;int;");
  EXPECT_TRUE(found[0].is_certain);
}

TEST(Declarations, EveryBeginningOfASourceCanBeRead) {
  const std::string source =
      "#if A /* ( */ \\\n && B\nextern \"C\" {\n#endif\nstatic int t[] = {1'0, '\\''}; // }\n"
      "void f(int (*g)(void), char s[2][n], ...) { \"\\\"{\"; } } int h(void) __asm__(\"x\");";
  for (size_t length = 0; length < source.size(); ++length) {
    EXPECT_LE(declarations_in(std::string(source, 0, length)).size(), 2U);
  }
  const auto found = declarations_in(source);
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].name + found[1].name, "fh");
  EXPECT_FALSE(found[0].is_certain || found[1].is_certain);
}

class OtherDevice final : public Device {
 public:
  OtherDevice() : Device("other:0") {}
  Memory memory() const override { return {}; }

 private:
  std::shared_ptr<Stream> make_stream() override { return make_cpu_stream(*this); }
};

TEST(NativeFunction, ACallWhileAnotherDeviceIsCurrentNamesBoth) {
  const NativeFunction scale(std::make_shared<Library>(cpu_device(), std::string("libm.so.6")),
                             "ldexp", {std::vector<std::string>{"double", "int"}, "double"});
  const std::array<Argument, 2> arguments{Number(1.5), Number(3)};
  EXPECT_EQ(Number::load(scale.run(arguments).value.data(), DType::float64).real(), 12);

  OtherDevice other;
  thread_selection().device = &other;
  try {
    scale.run(arguments);
    ADD_FAILURE() << "the call ran";
  } catch (const ValueError& error) {
    EXPECT_STREQ(error.what(), "ldexp was built for cpu, but the current device is other:0");
  }
  thread_selection().device = nullptr;
}

TEST(Submission, QueuedWorkKeepsItsMemoryAndLeavesOtherHoldersTheOldValues) {
  const std::array streams{cpu_device().new_stream(), cpu_device().new_stream()};
  const Array counts = zeros({1000}, DType::int64);
  std::vector<Array> snapshots;
  for (int step = 0; step < 20; ++step) {
    if (step % 3 == 0) snapshots.emplace_back(counts.value());
    const Array evens = counts.view({{500}, {16}});
    const Array dropped = full({500}, Number(2));
    const std::array<Access, 2> operands{{{&evens, true, true}, {&dropped, false, false}}};
    queue_on(*streams[step % 2], operands, [](Addresses addresses) {
      for (int i = 0; i < 500; ++i) {
        reinterpret_cast<int64_t*>(addresses[0])[i] += reinterpret_cast<int64_t*>(addresses[1])[i];
      }
    });
  }
  const auto last_even = [](const Array& array) {
    return reinterpret_cast<const int64_t*>(array.data())[998];
  };
  EXPECT_EQ(last_even(counts), 40);
  for (int i = 0; i < std::ssize(snapshots); ++i) EXPECT_EQ(last_even(snapshots[i]), 6 * i);
  settle_bookings();
}

}  // namespace
}  // namespace plait::kernel
