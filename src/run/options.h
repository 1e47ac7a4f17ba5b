/// The command line of `plait-run`.
#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace plait::run {

/// The command was wrong, and not the files that it names.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Options {
  std::string model;
  std::vector<std::string> inputs;   ///< Each is FILE or NAME=FILE.
  std::vector<std::string> outputs;  ///< So is each of these.
  bool wants_help = false;
  bool wants_summary = false;
  std::optional<int> timed_runs;  ///< With 0, as many as fit in a short time.
};

Options parse_options(std::span<const std::string_view> words);

extern const char* const help;

}  // namespace plait::run
