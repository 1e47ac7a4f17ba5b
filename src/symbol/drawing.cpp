/// The pictures of symbol/display.h.
#include <algorithm>
#include <set>
#include <vector>

#include "base/text.h"
#include "symbol/display.h"

namespace plait::sym {
namespace {

constexpr std::string_view variable_colour = "#e3f1dc";
constexpr std::string_view call_colour = "#dce8f7";

/// Graphviz reads entities in a label, as SVG does.
std::string escaped(std::string_view name, bool for_graphviz) {
  std::string text;
  for (const char c : printable(name)) {
    if (c == '&') {
      text += "&amp;";
    } else if (for_graphviz) {
      text += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    } else {
      text += c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string{c};
    }
  }
  return text;
}

/// Rows of boxes from the top down, each as near as it can be to the first that reads it.
class Picture {
 public:
  explicit Picture(const Graph& graph) : graph_(graph) {
    choose_boxes();
    place_boxes();
    route_edges();
  }

  std::string svg() const {
    const int height = row_count_ * row_pitch + (hidden_ > 0 ? row_pitch / 2 : 0);
    std::string text = concat(R"(<svg xmlns="http://www.w3.org/2000/svg" width=")", width_,
                              R"(" height=")", height, R"(" viewBox="0 0 )", width_, " ", height,
                              R"(" font-family="monospace" font-size="12" text-anchor="middle">)");
    for (const Edge& edge : edges_) text += drawn(edge);
    for (const Box& box : boxes_) text += drawn(box);
    if (hidden_ > 0) text += label(width_ / 2, height - gap, concat("and ", hidden_, " earlier"));
    return text + "</svg>";
  }

 private:
  static constexpr int most_boxes = 400;  // A notebook slows down beyond that.
  static constexpr int character_width = 8;
  static constexpr int box_height = 36;
  static constexpr int row_pitch = 60;
  static constexpr int gap = 12;

  struct Box {
    const Node* node;
    std::set<int> sources = {};
    int row = 0;  ///< From the bottom.
    int width = 0;
    int x = 0;  ///< Of its middle.
  };

  struct Edge {
    int from;
    int to;
    int lane = 0;  ///< Where it passes the rows in between, if there are any.
  };

  void choose_boxes() {
    hidden_ = std::max(static_cast<int>(graph_.steps().size()) - most_boxes, 0);
    std::vector<int> box_of(graph_.value_count(), -1);
    for (const Graph::Step& step : std::span(graph_.steps()).subspan(hidden_)) {
      if (box_of[step.first_value] >= 0) continue;
      const Node& node = *step.node;
      std::fill_n(&box_of[step.first_value], node.output_count, static_cast<int>(boxes_.size()));
      Box box{&node};
      for (const int value : step.inputs) {
        if (box_of[value] >= 0) box.sources.insert(box_of[value]);
      }
      const int operation = node.is_variable() ? 0 : width_of(node.operation->name);
      box.width = std::max(width_of(printable(node.name)), operation) * character_width + gap;
      boxes_.push_back(std::move(box));
    }
  }

  void place_boxes() {
    for (auto box = boxes_.rbegin(); box != boxes_.rend(); ++box) {
      for (const int source : box->sources) {
        boxes_[source].row = std::max(boxes_[source].row, box->row + 1);
      }
      row_count_ = std::max(row_count_, box->row + 1);
    }
    std::vector<int> row_widths(row_count_, gap);
    for (Box& box : boxes_) {
      box.x = row_widths[box.row] + box.width / 2;
      row_widths[box.row] += box.width + gap;
    }
    constexpr int room_for_note = 20 * character_width;
    width_ = std::max(std::ranges::max(row_widths), room_for_note);
    for (Box& box : boxes_) box.x += (width_ - row_widths[box.row]) / 2;
  }

  /// One that skips rows goes round them on the right, outside any shorter one.
  void route_edges() {
    std::vector<int> ends(row_count_);
    for (int to = 0; to < std::ssize(boxes_); ++to) {
      ends[boxes_[to].row] = boxes_[to].x + boxes_[to].width / 2;
      for (const int from : boxes_[to].sources) edges_.push_back({from, to});
    }
    const auto skipped = [&](const Edge& edge) {
      return std::span(ends).first(boxes_[edge.from].row).subspan(boxes_[edge.to].row + 1);
    };
    std::ranges::stable_sort(edges_, {}, [&](const Edge& edge) { return skipped(edge).size(); });
    for (Edge& edge : edges_) {
      if (skipped(edge).empty()) continue;
      edge.lane = std::ranges::max(skipped(edge)) + gap;
      std::ranges::fill(skipped(edge), edge.lane);
      width_ = std::max(width_, edge.lane + gap);
    }
  }

  int top_of(const Box& box) const { return (row_count_ - 1 - box.row) * row_pitch + gap; }

  /// From a point at the bottom of a row to one at the top of the next.
  static std::string curve(int from_x, int y, int to_x) {
    constexpr int drop = row_pitch - box_height;
    return concat("C", from_x, " ", y + drop / 2, " ", to_x, " ", y + drop / 2, " ", to_x, " ",
                  y + drop);
  }

  std::string drawn(const Edge& edge) const {
    const Box& from = boxes_[edge.from];
    const Box& to = boxes_[edge.to];
    const int start = top_of(from) + box_height;
    const int last_gap = top_of(to) - (row_pitch - box_height);
    const std::string way = edge.lane == 0 ? curve(from.x, start, to.x)
                                           : concat(curve(from.x, start, edge.lane), "V", last_gap,
                                                    curve(edge.lane, last_gap, to.x));
    return concat(R"(<path fill="none" stroke="#888" d="M)", from.x, " ", start, way, "\"/>\n");
  }

  static std::string label(int x, int y, std::string_view text) {
    return concat(R"(<text fill="#222" x=")", x, R"(" y=")", y, "\">", escaped(text, false),
                  "</text>\n");
  }

  std::string drawn(const Box& box) const {
    const Node& node = *box.node;
    const int top = top_of(box);
    const std::string frame =
        concat(R"(<rect stroke="#888" x=")", box.x - box.width / 2, R"(" y=")", top, R"(" width=")",
               box.width, R"(" height=")", box_height, R"(" rx=")", node.is_variable() ? gap : 2,
               R"(" fill=")", node.is_variable() ? variable_colour : call_colour, "\"/>");
    if (node.is_variable()) return frame + label(box.x, top + 22, node.name);
    return frame + label(box.x, top + 15, node.name) + label(box.x, top + 29, node.operation->name);
  }

  const Graph& graph_;
  std::vector<Box> boxes_;
  std::vector<Edge> edges_;
  int hidden_ = 0;
  int row_count_ = 0;
  int width_ = 0;
};

}  // namespace

std::string to_dot(const Symbol& symbol, const ArrayTypes& given) {
  const Graph& graph = symbol.graph();
  const std::vector<std::optional<Dims>> shapes = infer_shapes(symbol, given);
  std::vector<int> first_of;  // A node goes by the number of its first value, never by its name.
  std::string text = "digraph symbol {\n  node [style=filled];\n";
  for (const Graph::Step& step : graph.steps()) {
    if (step.first_value < std::ssize(first_of)) continue;
    const Node& node = *step.node;
    first_of.resize(step.first_value + node.output_count, step.first_value);
    text += concat("  n", step.first_value, " [label=\"", escaped(node.name, true));
    text += node.is_variable() ? concat(R"(", shape=ellipse, fillcolor=")", variable_colour)
                               : concat("\\n", escaped(node.operation->name, true),
                                        R"(", shape=box, fillcolor=")", call_colour);
    text += "\"];\n";
    for (const int value : step.inputs) {
      text += concat("  n", first_of[value], " -> n", step.first_value);
      text +=
          shapes[value] ? concat(" [label=\"", describe_shape(*shapes[value]), "\"];\n") : ";\n";
    }
  }
  return text + "}\n";
}

std::string to_svg(const Symbol& symbol) { return Picture(symbol.graph()).svg(); }

}  // namespace plait::sym
