#include "array/evaluation/readers.h"

#include "array/evaluation/launch.h"
#include "array/evaluation/rehearsal.h"
#include "graph/traversal.h"

namespace plait {
namespace {

/// With more readers than this, all count as overlapping. They are then dealt with once, and not
/// examined again by each write of a loop.
constexpr int max_uses_examined = 32;

/// Starting on a gap costs about as much as copying this many bytes.
constexpr int64_t gap_overhead = 128;

/// Whether the target will hold all of the source's node, so that the node can be read from there.
bool can_redirect(const Value& source, const Region& target) {
  const Node& node = *source.node;
  return source.dtype == node.dtype() && same_places(source.layout, node.layout()) &&
         !may_overlap_itself(target);
}

void copy_bytes(Node& from, Node& to, const Layout& bytes) {
  plan::Plan plan = plan::plan_write({Ref(&from), bytes, DType::uint8}, bytes, {.allowed = false});
  launch(plan, {}, &to);
}

}  // namespace

Readers find_readers(const Storage& storage, const Region& region, const Value* source) {
  const Node& old = *storage.node();
  const Node* const written = source != nullptr ? source->node.get() : nullptr;
  Readers readers;
  readers.immovable = old.reference_count() - old.use_count() > (written == &old ? 2 : 1);
  if (readers.immovable) return readers;

  const auto note = [&](Node& node) {
    if (&node == written) {
      readers.include_source = true;
      if (node.reference_count() == 1 || can_redirect(*source, region)) return Next::skip;
    } else if (!node.is_reachable()) {
      return Next::enter;
    }
    readers.nodes.emplace_back(&node);
    readers.bytes += node.bytes();
    return Next::skip;
  };
  const Visit seen;
  for (const Use* use = old.first_use(); use != nullptr; use = use->next()) {
    if (old.use_count() > max_uses_examined ||
        may_overlap({old.data(), use->layout, itemsize(use->dtype)}, region)) {
      seen.walk_readers(*use->user(), note);
    }
  }
  return readers;
}

std::optional<Surroundings> Surroundings::of(const Node& node, const Region& region) {
  auto gaps = gaps_around(region.layout, region.itemsize, node.bytes());
  if (!gaps) return std::nullopt;
  Surroundings result{std::move(*gaps)};
  for (const Layout& gap : result.gaps) {
    result.cost += gap.size() + gap.size() / gap.shape.back() * gap_overhead;
  }
  if (result.cost >= node.bytes()) return std::nullopt;
  return result;
}

void Surroundings::copy(Node& from, Node& to) const {
  for (const Layout& gap : gaps) copy_bytes(from, to, gap);
}

void relocate(Storage& storage) {
  const WriteInFlight in_flight(storage);
  Node& old = *storage.node();
  Ref<Node> fresh = Node::computed(allocate_result(old));
  if (old.bytes() > 0) copy_bytes(old, *fresh, c_layout({old.bytes()}, 1));
  storage.replace(std::move(fresh));
}

}  // namespace plait
