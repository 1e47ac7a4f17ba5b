/// Shows a graph to people. Whatever a name holds, it stays text.
#pragma once

#include <string>

#include "symbol/inference.h"

namespace plait::sym {

/// A table with a row for each call: its name, operation, shapes, weights and inputs. The weights
/// are the variables that a layer takes as such, and any in `parameters`.
std::string summary(const Symbol& symbol, const ArrayTypes& inputs = {},
                    const ArrayTypes& parameters = {});

/// For Graphviz. Edges have their shapes, where those are known.
std::string to_dot(const Symbol& symbol, const ArrayTypes& given = {});

/// A picture, laid out here so that it needs no Graphviz. Of a large graph it shows the end.
std::string to_svg(const Symbol& symbol);

/// Control characters become U+FFFD, so that a name can neither break a line nor drive a terminal.
/// So do the two that XML forbids. A very long name, which Graphviz would refuse, is cut short.
std::string printable(std::string_view text);

/// The columns that UTF-8 text takes: two for an East Asian character or an emoji.
int width_of(std::string_view text);

}  // namespace plait::sym
