#include "graph/verify.h"

#include "base/error.h"

namespace plait {
namespace {

/// The shape that a node's family gives it, judging by one input.
Dims shape_from(const Node& node, const Value& input) {
  Dims shape = input.shape();
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(node.axes(), axis)) shape[axis] = 1;
  }
  return shape;
}

}  // namespace

std::string describe(const Node& node) {
  std::string inputs;
  for (const Use* input : node.inputs()) {
    inputs += concat(inputs.empty() ? "" : ", ", input->dtype, input->shape());
  }
  return concat(node.dtype(), node.layout().shape, " = ", node.op().name, "(", inputs, ")");
}

void verify(const Node& node) {
  const auto require = [&](bool condition, std::string_view fault) {
    if (!condition) throw RuntimeError("internal error in plait: ", node, " ", fault);
  };
  require(std::ssize(node.inputs()) == node.op().arity, "has the wrong number of inputs");
  require(node.layout().offset == 0 && is_packed(node.layout(), itemsize(node.dtype())),
          "is not packed");
  for (const Use* input : node.inputs()) {
    const ByteRange range = byte_range(input->layout, itemsize(input->dtype));
    require(range.size() == 0 || (range.begin >= 0 && range.end <= input->node->bytes()),
            "reads outside an input");
    require(node.op().family == Family::opaque || node.layout().shape == shape_from(node, *input),
            "has the wrong shape");
  }
}

}  // namespace plait
