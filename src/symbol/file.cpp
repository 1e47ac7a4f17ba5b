#include "symbol/file.h"

#include <climits>

#include "base/error.h"
#include "io/json.h"
#include "io/safetensors.h"
#include "symbol/format.h"

namespace plait::sym {
namespace {

/// A file that can never run is better refused when it is written.
void check_fit(const Symbol& symbol, const Bindings& parameters) {
  for (const Graph::Step& step : symbol.graph().steps()) {
    const std::optional<Dims>& declared = step.node->declared.shape;
    const auto entry = declared ? parameters.find(step.node->name) : parameters.end();
    if (entry == parameters.end() || unify(*declared, entry->second.shape())) continue;
    throw ValueError(*step.node, " has shape ", describe_shape(*declared),
                     ", but its parameter has shape ", entry->second.shape());
  }
}

}  // namespace

void save(const io::Path& path, const Symbol& symbol, const Bindings& parameters) {
  check_fit(symbol, parameters);
  io::Safetensors contents{.arrays = {}, .metadata = {{std::string(format_name), to_json(symbol)}}};
  for (const auto& [name, array] : parameters) contents.arrays.push_back({name, array});
  io::save_safetensors(path, contents);
}

Model load(const io::Path& path) {
  io::Safetensors contents = io::load_safetensors(path);
  const auto graph = contents.metadata.find(std::string(format_name));
  Model model;
  try {
    if (graph == contents.metadata.end()) {
      throw ValueError("it has arrays but no graph: its metadata lacks ", io::quote(format_name));
    }
    model.symbol = from_json(graph->second);
  } catch (const ValueError& error) {
    throw ValueError("cannot load ", io::quote(path.native(), PATH_MAX), ": ", error.what());
  }
  for (io::NamedArray& named : contents.arrays) {
    model.parameters.emplace(std::move(named.name), std::move(named.array));
  }
  return model;
}

}  // namespace plait::sym
