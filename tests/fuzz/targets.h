/// The parsers, as functions of arbitrary bytes. Each must accept them or raise ValueError, and a
/// graph that it accepts must survive being described, saved and run. fuzz_test.cpp drives them in
/// every run of the tests, and libfuzzer.cpp under `make fuzz`.
#pragma once

#include <span>
#include <string_view>

namespace plait::fuzz {

struct Target {
  std::string_view name;  ///< Also that of its folder of seeds, in corpus/.
  void (*parse)(std::string_view bytes);

  /// Returns whether the bytes were accepted. Any exception that escapes is a fault.
  bool run(std::string_view bytes) const;
};

std::span<const Target> targets();

}  // namespace plait::fuzz
