#include "symbol/mxnet/rules.h"

#include <algorithm>

namespace plait::sym::mxnet {

const Rule* find_rule(std::string_view name) {
  for (const std::span<const Rule> rules : {layer_rules(), tensor_rules()}) {
    for (const Rule& rule : rules) {
      if (std::ranges::find(rule.names, name) != rule.names.end()) return &rule;
    }
  }
  return nullptr;
}

}  // namespace plait::sym::mxnet
