/// How each of MXNet's operators is written with plait's operations, as it acts in inference.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "symbol/mxnet/importer.h"

namespace plait::sym::mxnet {

struct Rule {
  std::vector<std::string_view> names;  ///< The operator's, in all of MXNet's versions.
  SymbolRef (*translate)(const Translation& node);
  std::string_view target = {};  ///< See `Translation::target`.
};

std::span<const Rule> layer_rules();
std::span<const Rule> tensor_rules();

/// Null for an unsupported operator.
const Rule* find_rule(std::string_view name);

}  // namespace plait::sym::mxnet
