#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "base/text.h"
#include "symbol/display.h"
#include "symbol/weights.h"

namespace plait::sym {
namespace {

using Row = std::array<std::string, 5>;

/// One long name must not widen every row.
constexpr int widest_column = 48;

void append(std::string& list, std::string_view item) {
  list += concat(list.empty() ? "" : ", ", item);
}

std::string tabulate(const std::vector<Row>& rows) {
  std::array<int, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(width_of(row[i]), widest_column));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += row[i] + std::string(std::max(widths[i] - width_of(row[i]), 0) + 2, ' ');
    }
    text.resize(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

class Summary {
 public:
  Summary(const Symbol& symbol, ArrayTypes given, const ArrayTypes& parameters)
      : graph_(symbol.graph()), roles_(graph_.value_count()) {
    for (const auto& [name, type] : parameters) {
      const Graph::Variable* const variable = graph_.find_variable(name);
      if (variable == nullptr) continue;
      given.emplace(name, type);
      roles_[variable->value] = Role::weight;
    }
    for (const Graph::Step& step : graph_.steps()) mark_weights(step);
    shapes_ = infer_shapes(symbol, given);
  }

  std::string text() {
    std::vector<Row> rows{{"Name", "Operation", "Shape", "Parameters", "Inputs"}};
    for (const Graph::Variable& variable : graph_.variables()) {
      if (roles_[variable.value] != Role::other) continue;
      rows.push_back({printable(variable.name), "input", shape_of(variable.value)});
    }
    for (const Graph::Step& step : graph_.steps()) {
      if (!step.node->is_variable()) rows.push_back(row_of(step));
    }
    return concat(tabulate(rows), "Parameters: ", is_whole_ ? "" : "at least ", total_);
  }

 private:
  enum class Role : uint8_t { other, weight, counted_weight };

  void mark_weights(const Graph::Step& step) {
    const Layer* const layer =
        step.node->is_variable() ? nullptr : find_layer(*step.node->operation);
    if (layer == nullptr) return;
    for (const auto* names : {&layer->weights, &layer->states}) {
      for (const std::string_view name : *names) {
        const std::optional<int> input = step.node->input_for(name);
        if (!input || !step.node->inputs[*input].node->is_variable()) continue;
        roles_[step.inputs[*input]] = Role::weight;
      }
    }
  }

  std::string shape_of(int value) const {
    return shapes_[value] ? describe_shape(*shapes_[value]) : "?";
  }

  /// A shared weight counts where it is first used.
  Row row_of(const Graph::Step& step) {
    const Node& node = *step.node;
    std::string shapes;
    for (int i = 0; i < node.output_count; ++i) append(shapes, shape_of(step.first_value + i));
    std::string inputs;
    int64_t count = 0;
    bool is_known = true;
    for (int i = 0; i < step.inputs.size(); ++i) {
      const int value = step.inputs[i];
      if (roles_[value] == Role::other) append(inputs, printable(node.inputs[i].node->name));
      if (roles_[value] != Role::weight) continue;
      roles_[value] = Role::counted_weight;
      const bool is_whole = ArrayType{shapes_[value]}.has_whole_shape();
      count += is_whole ? element_count(*shapes_[value]) : 0;
      is_known &= is_whole;
    }
    total_ += count;
    is_whole_ &= is_known;
    return {printable(node.name), node.operation->name, shapes, is_known ? concat(count) : "?",
            inputs};
  }

  const Graph& graph_;
  std::vector<Role> roles_;
  std::vector<std::optional<Dims>> shapes_;
  int64_t total_ = 0;
  bool is_whole_ = true;
};

}  // namespace

std::string summary(const Symbol& symbol, const ArrayTypes& inputs, const ArrayTypes& parameters) {
  return Summary(symbol, inputs, parameters).text();
}

std::string printable(std::string_view text) {
  constexpr size_t most_bytes = 256;
  std::string shown;
  while (!text.empty() && shown.size() < most_bytes) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::string_view character = text.substr(0, std::max(std::countl_one(lead), 1));
    const bool is_control = lead < ' ' || (character >= "\x7f" && character < "\u00A0");
    const bool is_forbidden = character == "\xEF\xBF\xBE" || character == "\xEF\xBF\xBF";
    shown += is_control || is_forbidden ? "\uFFFD" : character;
    text.remove_prefix(character.size());
  }
  return text.empty() ? shown : shown + "...";
}

int width_of(std::string_view text) {
  int width = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::countl_one(byte) == 1) continue;
    width += (byte >= 0xe3 && byte <= 0xed) || byte >= 0xf0 ? 2 : 1;
  }
  return width;
}

}  // namespace plait::sym
