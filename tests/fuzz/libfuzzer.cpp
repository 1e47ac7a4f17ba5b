/// libFuzzer's entry point, for the target that PLAIT_FUZZ_TARGET names.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "fuzz/targets.h"

namespace plait::fuzz {
namespace {

const Target& chosen_target() {
  const char* const name = std::getenv("PLAIT_FUZZ_TARGET");
  const auto found = std::ranges::find(targets(), name != nullptr ? name : "", &Target::name);
  if (found != targets().end()) return *found;
  std::fputs("PLAIT_FUZZ_TARGET must name a folder of tests/fuzz/corpus\n", stderr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace
}  // namespace plait::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const plait::fuzz::Target& target = plait::fuzz::chosen_target();
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
