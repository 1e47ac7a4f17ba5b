#include "array/evaluation/rehearsal.h"

#include "device/allocator.h"

namespace plait {
namespace {

class NumberedBuffer final : public Buffer {
 public:
  NumberedBuffer(int64_t bytes, Device* device, int number, bool reusable)
      : Buffer(nullptr, bytes, device), number_(number), reusable_(reusable) {}

  int number() const { return number_; }
  bool is_reusable() const override { return reusable_; }

 private:
  void destroy() noexcept override { delete this; }

  int number_;
  bool reusable_;
};

}  // namespace

Ref<Buffer> Rehearsal::new_buffer(int64_t bytes, Device* device, bool reusable) {
  buffers.push_back({bytes, device});
  return make_ref<NumberedBuffer>(bytes, device, static_cast<int>(buffers.size()) - 1, reusable);
}

int Rehearsal::number_of(Node& node) {
  if (dynamic_cast<const NumberedBuffer*>(node.buffer().get()) != nullptr) {
    return number_of(*node.buffer());
  }
  buffers.push_back({node.bytes(), node.device(), make_ref<Storage>(Ref(&node))});
  return static_cast<int>(buffers.size()) - 1;
}

int Rehearsal::number_of(const Buffer& buffer) {
  return dynamic_cast<const NumberedBuffer&>(buffer).number();
}

Ref<Buffer> allocate_result(const Node& like) {
  Device* const device = like.device();
  if (Rehearsal* rehearsal = Rehearsal::current())
    return rehearsal->new_buffer(like.bytes(), device);
  return device != nullptr ? accelerator(*device).allocate(like.bytes()) : allocate(like.bytes());
}

}  // namespace plait
