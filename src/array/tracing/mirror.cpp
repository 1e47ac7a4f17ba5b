#include "array/tracing/mirror.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "array/tracing/tracing.h"
#include "array/write.h"

namespace plait {
namespace {

struct Link : Mirror {
  bool is_updating = false;  ///< The write that it makes must not come back to it.
};

thread_local std::vector<std::shared_ptr<Link>> links;

bool is_unused(const Link& link) {
  const Storage& part = link.part.storage();
  return part.reference_count() == 1 || part.has_escaped() || !is_abstract(link.part);
}

void pass_on(Link& link, const Storage& written) {
  const bool from_part = &link.part.storage() == &written;
  if (link.is_updating || (!from_part && &link.whole.storage() != &written)) return;
  link.is_updating = true;
  try {
    from_part ? link.put_back(link.whole, link.part) : assign(link.part, link.select(link.whole));
  } catch (...) {
    link.is_updating = false;
    throw;
  }
  link.is_updating = false;
}

}  // namespace

void add_mirror(Mirror mirror) {
  drop_unused_mirrors();
  mirror.part.set_writable(true);
  links.push_back(std::make_shared<Link>(Link{std::move(mirror)}));
}

bool is_mirrored(const Storage& storage) {
  return std::ranges::any_of(links, [&](const std::shared_ptr<Link>& link) {
    return &link->whole.storage() == &storage && link->part.storage().reference_count() > 1;
  });
}

void update_mirrors(const Storage& storage) {
  drop_unused_mirrors();
  // A copy, since passing a write on changes the list.
  for (const std::shared_ptr<Link>& link : std::vector(links)) pass_on(*link, storage);
}

void drop_unused_mirrors() {
  std::vector<std::shared_ptr<Link>> kept;
  for (const std::shared_ptr<Link>& link : links) {
    if (link->is_updating || !is_unused(*link)) kept.push_back(link);
  }
  links.swap(kept);
}

}  // namespace plait
