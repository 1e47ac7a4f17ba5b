/// Reads the models that MXNet saved: a graph in `-symbol.json`, and its arrays in `.params`.
/// docs/mxnet.md lists the versions, the operators and the limits.
///
/// No operation runs while a model loads. A file that is cut, foreign or unsupported raises
/// ValueError, and a failure of the operating system is as io/file.h says. All need the engine
/// lock.
#pragma once

#include <optional>
#include <string_view>

#include "symbol/file.h"

namespace plait::sym::mxnet {

Model load(const io::Path& graph, const std::optional<io::Path>& parameters);

/// From the text of a `-symbol.json`. A variable takes its shape and type from its parameter.
SymbolRef parse_graph(std::string_view text, const Bindings& parameters = {});

/// From the bytes of a `.params` file. Names lose "arg:" and "aux:", and arrays that have no names
/// go by their positions.
Bindings parse_parameters(std::string_view bytes);

}  // namespace plait::sym::mxnet
