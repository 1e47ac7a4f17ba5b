#include "array/tracing/trace.h"

#include <array>
#include <bit>

#include "array/tracing/mirror.h"
#include "array/tracing/tracing.h"
#include "array/tracing/withholding.h"
#include "base/error.h"

namespace plait {
namespace {

struct TracedStorage {
  Storage* storage;
  Ref<Trace> trace;
};

struct Tracer {
  std::array<Levels, 3> running = {};  // By kind.
  std::array<uint64_t, 64> starts = {};

  /// In one list, so that an array that outlives a transform doesn't keep its record alive.
  std::vector<TracedStorage> storages;

  /// Traces that nothing refers to, waiting their turn so that freeing a record doesn't recurse.
  std::vector<Trace*> doomed;
  bool destroying = false;
};

// Never freed: the host may drop an array after static objects are gone.
Tracer& tracer = *new Tracer;

thread_local Level* jit_level = nullptr;
thread_local int levels_on_thread = 0;

Levels all_running() { return tracer.running[0] | tracer.running[1] | tracer.running[2]; }

/// The level of `jit` to which the storage is an outsider, if there is one.
Level* jit_around(const Storage& storage) {
  if (Level::running(Level::Kind::jit) == 0 || jit_level == nullptr) return nullptr;
  return storage.birth() < jit_level->id().start ? jit_level : nullptr;
}

}  // namespace

Array Edge::value() const { return traced_array(kept->node(), trace.get(), layout, dtype); }

Edge whole_storage(Ref<Trace> trace, int64_t bytes, DType dtype) {
  if (bytes % itemsize(dtype) != 0) dtype = DType::uint8;
  return {std::move(trace), c_layout({bytes / itemsize(dtype)}, itemsize(dtype)), dtype};
}

Trace::Trace(Kind kind, const Array& result, Levels levels)
    : kind(kind),
      dtype(result.dtype()),
      layout(result.layout()),
      bytes(result.storage().node()->bytes()),
      device(result.device()),
      levels(levels),
      time(++Storage::clock) {}

Levels Trace::live_levels() const { return levels & Level::running_since(time); }

void Trace::release() {
  if (--references_ > 0) return;
  tracer.doomed.push_back(this);
  if (std::exchange(tracer.destroying, true)) return;
  while (!tracer.doomed.empty()) {
    const Trace* const next = tracer.doomed.back();
    tracer.doomed.pop_back();
    delete next;
  }
  tracer.destroying = false;
}

Level::Level(Kind kind) : kind_(kind) {
  const int index = std::countr_one(all_running());
  if (index == 64) throw RuntimeError("more than 64 transforms are running at once");
  PLAIT_INVARIANT(kind != Kind::jit || levels_on_thread == 0);
  id_ = {Levels{1} << index, tracer.starts[index] = ++Storage::clock};
  tracer.running[static_cast<int>(kind)] |= id_.bit;
  Storage::any_traced = true;
  ++levels_on_thread;
  if (kind == Kind::jit) jit_level = this;
}

Level::~Level() {
  // What a batched array holds is one example, which must never pass for the whole batch.
  std::vector<Ref<Storage>> escaping;
  for (const auto& [storage, trace] : tracer.storages) {
    if (kind_ == Kind::batch && id_.owns(trace.get())) escaping.emplace_back(storage);
  }
  if (kind_ == Kind::jit) jit_level = nullptr;
  --levels_on_thread;
  tracer.running[static_cast<int>(kind_)] &= ~id_.bit;
  Storage::any_traced = all_running() != 0;
  for (size_t slot = tracer.storages.size(); slot-- > 0;) {
    const auto& [storage, trace] = tracer.storages[slot];
    if (trace->live_levels() == 0) storage->drop_trace();
  }
  for (const Ref<Storage>& storage : escaping) storage->mark_escaped();
  drop_unused_mirrors();
}

std::vector<const Storage*> Level::written_storages() {
  drop_unused_mirrors();
  std::vector<const Storage*> storages;
  for (const auto& [storage, trace] : tracer.storages) {
    if (trace->kind == Trace::Kind::update && jit_level->id().owns(trace.get()))
      storages.push_back(storage);
  }
  return storages;
}

Levels Level::running(Kind kind) { return tracer.running[static_cast<int>(kind)]; }

Levels Level::running_since(uint64_t time) {
  Levels levels = all_running();
  for (Levels rest = levels; rest != 0; rest &= rest - 1) {
    const int index = std::countr_zero(rest);
    if (time < tracer.starts[index]) levels &= ~(Levels{1} << index);
  }
  return levels;
}

LevelId Level::innermost(Levels levels) {
  LevelId latest{0, 0};
  for (; levels != 0; levels &= levels - 1) {
    const int index = std::countr_zero(levels);
    if (tracer.starts[index] > latest.start) latest = {Levels{1} << index, tracer.starts[index]};
  }
  return latest;
}

Level::Outsider& Level::outsider(const Array& array) {
  const auto [entry, is_new] = outsider_index_.try_emplace(&array.storage(), outsiders_.size());
  if (is_new) {
    const Ref<Trace> source = make_ref<Trace>(Trace::Kind::source, array, id_.bit);
    outsiders_.push_back({Ref(&array.storage()), source, source});
  }
  Outsider& found = outsiders_[entry->second];
  found.captured |= array.tag() != argument_tag();
  return found;
}

Level* Level::jit() { return jit_level; }

bool Storage::has_live_trace() const {
  return trace_slot_ >= 0 || jit_around(*this) != nullptr || is_mirrored(*this);
}

void Storage::drop_trace() {
  const Ref<Trace> last_reference = std::move(tracer.storages[trace_slot_].trace);
  tracer.storages[trace_slot_] = std::move(tracer.storages.back());
  tracer.storages[trace_slot_].storage->trace_slot_ = trace_slot_;
  tracer.storages.pop_back();
  trace_slot_ = -1;
}

Trace* trace_of(const Array& array) {
  const Storage& storage = array.storage();
  if (storage.has_escaped()) {
    throw TypeError("a batched array of shape ", array.shape(), " was used after its vmap ended. ",
                    "Return it from the function, or pass it to a backward rule as a residual.");
  }
  if (Level* jit = jit_around(storage)) return jit->outsider(array).current.get();
  if (storage.trace_slot_ < 0) return nullptr;
  Trace* const trace = tracer.storages[storage.trace_slot_].trace.get();
  Withholding::check(*trace);
  return trace;
}

Levels levels_of(const Array& array) {
  const Trace* const trace = trace_of(array);
  return trace == nullptr ? 0 : trace->live_levels();
}

void set_trace(const Array& array, Ref<Trace> trace) {
  Storage& storage = array.storage();
  if (Level* jit = jit_around(storage)) {
    jit->outsider(array).current = std::move(trace);
    return;
  }
  if (storage.trace_slot_ >= 0) storage.drop_trace();
  if (!trace || trace->live_levels() == 0) return;
  tracer.storages.push_back({&storage, std::move(trace)});
  storage.trace_slot_ = static_cast<int>(tracer.storages.size()) - 1;
}

Array traced_array(const Ref<Node>& node, Trace* trace, Layout layout, DType dtype) {
  Array array(make_ref<Storage>(node), std::move(layout), dtype);
  if (trace != nullptr) set_trace(array, Ref(trace));
  return array;
}

bool is_tracing_for_jit() { return jit_level != nullptr; }
bool is_transforming() { return levels_on_thread > 0; }

}  // namespace plait
