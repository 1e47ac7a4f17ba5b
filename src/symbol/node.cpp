#include "symbol/node.h"

#include "base/text.h"
#include "io/json.h"

namespace plait::sym {

std::string Output::name() const {
  if (node->is_variable()) return node->name;
  return concat(node->name, "_output", node->operation->gives_list ? concat(index) : "");
}

std::string describe_shape(const Dims& shape) {
  std::string sizes;
  for (const int64_t size : shape) {
    sizes += concat(sizes.empty() ? "" : ", ", size == any_size ? "None" : concat(size));
  }
  return concat("(", sizes, shape.size() == 1 ? ",)" : ")");
}

std::optional<Dims> unify(const Dims& a, const Dims& b) {
  if (a.size() != b.size()) return std::nullopt;
  Dims both = a;
  for (int axis = 0; axis < a.size(); ++axis) {
    if (a[axis] == any_size) both[axis] = b[axis];
    if (b[axis] != any_size && b[axis] != both[axis]) return std::nullopt;
  }
  return both;
}

const Argument* Node::argument(std::string_view parameter) const {
  const std::optional<int> position = is_variable() ? std::nullopt : operation->find(parameter);
  return position && arguments[*position] ? &*arguments[*position] : nullptr;
}

std::optional<int> Node::input_for(std::string_view parameter) const {
  const Argument* const given = argument(parameter);
  const auto* const input = given != nullptr ? given->get_if<Argument::Input>() : nullptr;
  return input != nullptr ? std::optional(input->position) : std::nullopt;
}

std::string describe(const Node& node) {
  if (node.is_variable()) return concat("variable ", io::quote(node.name));
  return concat("node ", io::quote(node.name), " (", node.operation->name, ")");
}

}  // namespace plait::sym
