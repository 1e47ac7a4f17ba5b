#include "array/evaluation/profile.h"

#include <pthread.h>

#include <chrono>
#include <unordered_map>

#include "base/host.h"
#include "device/stream.h"

namespace plait {
namespace {

struct Registry {
  std::vector<Profile*> profiles;
  std::vector<std::string> lines{""};
  std::unordered_map<std::string, int> origins{{"", 0}};
};

Registry& registry() {
  // Never freed: the host may drop a profile after static objects are gone.
  static auto* const instance = new Registry;
  return *instance;
}

}  // namespace

int Profile::active_count_ = 0;

Profile::Profile() {
  registry().profiles.push_back(this);
  ++active_count_;
}

Profile::~Profile() {
  std::erase(registry().profiles, this);
  --active_count_;
}

double Profile::now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::vector<KernelRecord> Profile::kernels() const {
  std::vector<KernelRecord> finished;
  for (const auto& [end, record] : entries_) {
    if (!end || end->status() == Event::Status::reached) finished.push_back(*record);
  }
  return finished;
}

void Profile::finish(KernelRecord& record) {
  record.seconds = now() - record.start;
  record.thread = reinterpret_cast<uint64_t>(pthread_self());
}

void Profile::record(KernelRecord record) {
  finish(record);
  if (record.line.empty()) record.line = host().source_line();
  record_at(nullptr, std::make_shared<KernelRecord>(std::move(record)));
}

void Profile::record_at(SharedEvent end, std::shared_ptr<const KernelRecord> record) {
  const Entry entry{std::move(end), std::move(record)};
  for (Profile* profile : registry().profiles) profile->entries_.push_back(entry);
}

int Profile::current_origin() {
  Registry& known = registry();
  const auto [entry, is_new] =
      known.origins.try_emplace(host().source_line(), static_cast<int>(known.lines.size()));
  if (is_new) known.lines.push_back(entry->first);
  return entry->second;
}

std::string Profile::line_of(int origin) { return registry().lines[origin]; }

}  // namespace plait
