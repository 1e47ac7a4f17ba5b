#include "array/evaluation/contiguous.h"

#include <array>
#include <cstdlib>

#include "array/evaluation/deferral.h"
#include "backend/cpu/kernels.h"

namespace plait {
namespace {

using Tiles = std::array<cpu::Tile, max_arity + 1>;

/// Room for an operand that a kernel can't take as it lies. For a longer one, the general path's
/// overhead is small beside the copying.
struct Scratch {
  static constexpr int64_t capacity = 4096;

  static bool holds(const Array& array, DType dtype) {
    return array.size() <= capacity / itemsize(dtype);
  }

  alignas(64) std::array<std::byte, capacity> bytes;
};

[[gnu::always_inline]] inline bool is_contiguous(const Array& array) {
  const int64_t size = itemsize(array.dtype());
  return array.ndim() == 1 ? array.strides()[0] == size : is_c_contiguous(array.layout(), size);
}

/// Whether it is a strided line, such as a matrix's column, that can pass through a `Scratch`.
bool is_short_line(const Array& array, DType dtype) {
  return array.ndim() == 1 && array.dtype() == dtype && Scratch::holds(array, dtype);
}

void transfer(cpu::Kernel kernel, cpu::Tile to, cpu::Tile from, int64_t count) {
  kernel(std::array{to, from}.data(), 1, count);
}

/// The elements of a computed array as `dtype`, side by side, or null if that takes more than a
/// `Scratch`.
[[gnu::always_inline]] inline std::byte* packed(const Array& array, DType dtype, Scratch& scratch) {
  const cpu::Tile room{scratch.bytes.data(), itemsize(dtype), 0};
  if (array.ndim() == 0 || is_contiguous(array)) {
    if (array.dtype() == dtype) return array.data();
    if (!Scratch::holds(array, dtype)) return nullptr;
    transfer(cpu::cast_kernel(array.dtype(), dtype), room,
             {array.data(), itemsize(array.dtype()), 0}, array.size());
  } else {
    if (!is_short_line(array, dtype)) return nullptr;
    transfer(cpu::copy_kernel(dtype), room, {array.data(), array.strides()[0], 0}, array.size());
  }
  return room.data;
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

/// Runs the kernel with `out` as its result, or returns false.
bool run_into(const Array& out, cpu::Kernel kernel, Tiles& tiles, const Signature& signature) {
  const DType dtype = signature.result;
  if (out.dtype() != dtype || !out.is_writable() || out.device() != nullptr ||
      !out.storage().is_ready_to_write())
    return false;
  const int64_t count = out.size();
  tiles[0] = {out.data(), itemsize(dtype), 0};
  if (is_contiguous(out) && can_overwrite(tiles, signature, count)) {
    kernel(tiles.data(), 1, count);
    return true;
  }
  if (!is_short_line(out, dtype) || std::abs(out.strides()[0]) < itemsize(dtype)) return false;
  Scratch results;
  tiles[0].data = results.bytes.data();
  kernel(tiles.data(), 1, count);
  transfer(cpu::copy_kernel(dtype), {out.data(), out.strides()[0], 0}, tiles[0], count);
  return true;
}

}  // namespace

std::optional<Array> apply_contiguous(const Signature& signature, std::span<const Operand> operands,
                                      const Array* out) {
  const Array* model = nullptr;
  for (const Operand operand : operands) {
    if (!operand.is_array()) continue;
    const Array& array = operand.array();
    if (!array.storage().node()->is_in_main_memory()) return std::nullopt;
    if (array.ndim() == 0) continue;
    if (model != nullptr && model->shape() != array.shape()) return std::nullopt;
    model = &array;
  }
  const int64_t count = model != nullptr ? model->size() : 1;
  if (count == 0 || count > small_size) return std::nullopt;

  Tiles tiles;
  std::array<Scratch, max_arity> scratch;
  for (size_t i = 0; i < operands.size(); ++i) {
    const DType dtype = signature.inputs[i];
    cpu::Tile& tile = tiles[i + 1] = {scratch[i].bytes.data(), 0, 0};
    if (!operands[i].is_array()) {
      operands[i].number().store(tile.data, dtype);
      continue;
    }
    tile.data = packed(operands[i].array(), dtype, scratch[i]);
    if (tile.data == nullptr) return std::nullopt;
    if (operands[i].array().ndim() > 0) tile.stride = itemsize(dtype);
  }

  const cpu::Kernel kernel =
      cpu::elementwise_kernel(*signature.op, signature.inputs[signature.op->typed_input()]);
  if (out != nullptr) {
    const bool fits = model != nullptr ? out->shape() == model->shape() : out->ndim() == 0;
    if (!fits || !run_into(*out, kernel, tiles, signature)) return std::nullopt;
    return *out;
  }
  const int64_t size = itemsize(signature.result);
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
