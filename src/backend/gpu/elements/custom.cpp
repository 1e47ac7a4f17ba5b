#include "backend/gpu/elements/custom.h"

#include <unordered_map>

namespace plait::gpu {
namespace {

/// Never destroyed, as work may still be queued while the process exits.
std::unordered_map<const Op*, const CustomSource*>& sources() {
  static auto& attached = *new std::unordered_map<const Op*, const CustomSource*>();
  return attached;
}

}  // namespace

void attach_source(const Op& op, const CustomSource& source) { sources()[&op] = &source; }

const CustomSource* attached_source(const Op& op) {
  const auto found = sources().find(&op);
  return found == sources().end() ? nullptr : found->second;
}

}  // namespace plait::gpu
