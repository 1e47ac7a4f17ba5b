#include "transform/tape.h"

#include <algorithm>

#include "array/elementwise.h"

namespace plait {

Tape::Tape(LevelId level, std::vector<Edge> outputs) : level_(level), outputs_(std::move(outputs)) {
  const auto reach = [&](const Edge& edge) {
    if (owns(edge) && ++readers_[edge.trace.get()] == 1) steps_.push_back(edge.trace.get());
  };
  std::ranges::for_each(outputs_, reach);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (size_t next = 0; next < steps_.size(); ++next)
    std::ranges::for_each(steps_[next]->inputs, reach);
  std::ranges::sort(steps_, {}, &Trace::time);
}

int Tape::reader_count(const Trace* trace) const {
  const auto found = readers_.find(trace);
  return found == readers_.end() ? 0 : found->second;
}

Edge output_edge(const Array& array, LevelId level) {
  if (level.owns(trace_of(array))) return {Ref(trace_of(array)), array.layout(), array.dtype()};
  const Array constant = copy(array);
  return {Ref(trace_of(constant)), constant.layout(), constant.dtype(),
          make_ref<Storage>(constant.storage().node())};
}

void Images::set(const Trace* trace, Array image) {
  const int uses = tape_.reader_count(trace);
  if (uses > 0) entries_.insert_or_assign(trace, Entry{std::move(image), uses});
}

std::optional<Array> Images::read(const Edge& edge) {
  const auto found = entries_.find(edge.trace.get());
  if (found == entries_.end()) return std::nullopt;
  Array view = found->second.image.view(widen(edge.layout, edge.trace->bytes), edge.dtype);
  if (--found->second.uses_left == 0) entries_.erase(found);
  return view;
}

std::optional<Array> Images::take(const Edge& edge) {
  const std::optional<Array> view = read(edge);
  return view ? std::optional(detached(*view)) : std::nullopt;
}

Layout Images::widen(Layout layout, int64_t bytes) const {
  if (!batch_) return layout;
  layout.shape.insert(0, *batch_);
  layout.strides.insert(0, bytes);
  return layout;
}

Array detached(const Array& array) {
  return traced_array(array.storage().node(), trace_of(array), array.layout(), array.dtype());
}

}  // namespace plait
