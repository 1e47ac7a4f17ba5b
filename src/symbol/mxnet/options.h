/// The options of one of MXNet's operators. Each is saved as text, in the spelling of whichever
/// language built the graph: "(3, 3)", "[3L,3L]", "True", "1".
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "symbol/node.h"

namespace plait::sym::mxnet {

/// Says that a node is valid for MXNet, but can't be translated.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An option that is "None" counts as absent. A function with no `usual` value raises ValueError if
/// its option is absent, and each does if it is malformed.
class Options {
 public:
  explicit Options(const Attributes& attributes) : attributes_(attributes) {}

  bool has(std::string_view name) const { return find(name).has_value(); }

  std::string_view text(std::string_view name, std::optional<std::string_view> usual = {}) const;
  bool flag(std::string_view name, bool usual = false) const;
  int64_t integer(std::string_view name, std::optional<int64_t> usual = {}) const;
  double real(std::string_view name, std::optional<double> usual = {}) const;

  /// A tuple of integers, or a single one. An empty tuple counts as absent.
  Dims sizes(std::string_view name, const Dims& usual = {}) const;

  /// As `sizes`, where any of them may be "None".
  std::vector<std::optional<int64_t>> bounds(std::string_view name) const;

  /// Raises `Unsupported`, with the option and its value.
  [[noreturn]] void unsupported(std::string_view name) const;

 private:
  std::optional<std::string_view> find(std::string_view name) const;
  [[noreturn]] void malformed(std::string_view name, std::string_view expected) const;

  const Attributes& attributes_;
};

}  // namespace plait::sym::mxnet
