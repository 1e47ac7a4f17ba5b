#include "array/contiguous.h"

#include <array>

#include "array/deferral.h"
#include "backend/cpu/kernels.h"

namespace plait {
namespace {

using Tiles = std::array<cpu::Tile, max_arity + 1>;

bool is_simple(const Array& array, DType dtype) {
  if (array.dtype() != dtype) return false;
  return array.ndim() == 1 ? array.strides()[0] == itemsize(dtype)
                           : is_c_contiguous(array.layout(), itemsize(dtype));
}

/// Whether a kernel may write `count` elements at `tiles[0]` while it reads the inputs.
bool can_overwrite(const Tiles& tiles, const Signature& signature, int64_t count) {
  const auto address = [&](int tile) { return reinterpret_cast<intptr_t>(tiles[tile].data); };
  for (int input = 1; input <= signature.op->arity; ++input) {
    const int64_t size = itemsize(signature.inputs[input - 1]);
    const bool in_step = address(input) == address(0) && tiles[input].stride == tiles[0].stride;
    const bool apart = address(input) >= address(0) + count * tiles[0].stride ||
                       address(0) >= address(input) + (count - 1) * tiles[input].stride + size;
    if (!in_step && !apart) return false;
  }
  return true;
}

}  // namespace

std::optional<Array> apply_contiguous(const Signature& signature, std::span<const Operand> operands,
                                      const Array* out) {
  Tiles tiles;
  std::array<std::array<std::byte, max_itemsize>, max_arity> constants;
  const Array* model = nullptr;
  for (size_t i = 0; i < operands.size(); ++i) {
    const DType dtype = signature.inputs[i];
    cpu::Tile& tile = tiles[i + 1] = {constants[i].data(), 0, 0};
    if (!operands[i].is_array()) {
      operands[i].number().store(tile.data, dtype);
      continue;
    }
    const Array& array = operands[i].array();
    if (!array.is_computed()) return std::nullopt;
    if (array.ndim() > 0) {
      if (!is_simple(array, dtype)) return std::nullopt;
      if (model != nullptr && model->shape() != array.shape()) return std::nullopt;
      model = &array;
      tile = {array.data(), itemsize(dtype), 0};
    } else if (array.dtype() == dtype) {
      tile.data = array.data();
    } else {
      const std::array<cpu::Tile, 2> cast{
          {{tile.data, itemsize(dtype), 0}, {array.data(), itemsize(array.dtype()), 0}}};
      cpu::cast_kernel(array.dtype(), dtype)(cast.data(), 1, 1);
    }
  }
  const int64_t count = model != nullptr ? model->size() : 1;
  if (count == 0 || count > small_size) return std::nullopt;

  const int64_t size = itemsize(signature.result);
  const cpu::Kernel kernel =
      cpu::elementwise_kernel(*signature.op, signature.inputs[signature.op->typed_input()]);
  if (out != nullptr) {
    const bool fits = model != nullptr ? out->shape() == model->shape() : out->ndim() == 0;
    if (!fits || !out->is_writable() || !is_simple(*out, signature.result) ||
        !out->storage().is_ready_to_write()) {
      return std::nullopt;
    }
    tiles[0] = {out->data(), size, 0};
    if (!can_overwrite(tiles, signature, count)) return std::nullopt;
    kernel(tiles.data(), 1, count);
    return *out;
  }
  Ref<Node> node = Node::allocated(count * size);
  tiles[0] = {node->data(), size, 0};
  kernel(tiles.data(), 1, count);
  std::optional<Array> result(std::in_place, make_ref<Storage>(std::move(node)),
                              model != nullptr ? c_layout(model->shape(), size) : Layout(),
                              signature.result);
  result->set_scalar(model == nullptr);
  return result;
}

}  // namespace plait
