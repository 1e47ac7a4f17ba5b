/// Makes a symbol of a saved graph, one node at a time.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "array/abi/registration.h"
#include "symbol/building.h"
#include "symbol/mxnet/options.h"
#include "symbol/mxnet/saved_graph.h"
#include "symbol/run.h"

namespace plait::sym::mxnet {

/// If any operators are unsupported, the ValueError lists them all.
SymbolRef import_graph(const SavedGraph& graph, const Bindings& parameters);

class Importer;

/// One node, as the rule for its operator sees it.
class Translation : public Options {
 public:
  Translation(Importer& importer, const SavedNode& node, std::string_view target)
      : Options(node.attributes), importer_(importer), node_(node), target_(target) {}

  /// The operation that the rule's entry names, if several operators share the rule.
  std::string_view target() const { return target_; }

  int input_count() const { return static_cast<int>(node_.inputs.size()); }
  std::vector<SymbolRef> inputs() const;

  /// If it is a variable, it is declared to have `shape`, in which sizes may be `any_size`.
  SymbolRef input(int position, const std::optional<Dims>& shape = {}) const;

  /// An auxiliary state. Files from before 0.9 leave those out, so it may have to be made.
  SymbolRef state(int position, std::string_view name) const;

  /// The call that stands for the node, and takes its name and attributes.
  SymbolRef result(std::string_view operation, const std::vector<NamedValue>& arguments,
                   std::optional<int> output_count = {}) const;

  /// A call on the way to that one, named after the node and its `role`.
  SymbolRef step(std::string_view role, std::string_view operation,
                 const std::vector<NamedValue>& arguments) const;

 private:
  Importer& importer_;
  const SavedNode& node_;
  std::string_view target_;
};

}  // namespace plait::sym::mxnet
