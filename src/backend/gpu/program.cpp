#include "backend/gpu/program.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "backend/gpu/exit.h"
#include "base/error.h"
#include "base/host.h"
#include "compile/build.h"
#include "compile/digest.h"
#include "compile/files.h"

namespace plait::gpu {
namespace {

/// An entry on disk is the log, this, and the binary.
constexpr char end_of_log = '\0';

/// Drivers don't say which files they have read, so no key could tell when one has changed.
bool may_read_files(const std::string& source, std::span<const std::string> options) {
  const auto includes = [](const std::string& line) {
    const size_t start = line.find_first_not_of(" \t");
    return start != std::string::npos && (line[start] == '#' || line[start] == '-') &&
           line.find("include") != std::string::npos;
  };
  return std::ranges::any_of(options, includes) ||
         std::ranges::any_of(compile::split(source, '\n'), includes);
}

std::string key_of(Driver& driver, const std::string& source,
                   std::span<const std::string> options) {
  std::vector<std::string> facts{driver.compiler_identity(), source};
  facts.insert(facts.end(), options.begin(), options.end());
  return compile::digest_of_list(facts);
}

std::optional<Compiled> load_entry(Driver& driver, const std::optional<std::string>& entry) {
  if (!entry) return std::nullopt;
  const size_t end = entry->find(end_of_log);
  try {
    return Compiled{driver.load(entry->substr(end + 1)), entry->substr(0, end), {}};
  } catch (const RuntimeError&) {
    return std::nullopt;  // The driver has changed in some way that its version doesn't show.
  }
}

std::string entry_for(const Compiled& compiled) {
  return compiled.log.substr(0, compiled.log.find(end_of_log)) + end_of_log + compiled.binary;
}

}  // namespace

Program::Program(Driver& driver, const std::string& source, std::span<const std::string> options) {
  const auto environment = compile::Environment::current();
  run_unlocked([&] {
    const HoldsUpExit compiling;
    const bool is_cacheable = !may_read_files(source, options);
    const std::string key = key_of(driver, source, options);
    std::optional<Compiled> compiled;
    if (is_cacheable) compiled = load_entry(driver, compile::find_binary(key, environment));
    came_from_cache_ = compiled.has_value();
    if (!compiled) compiled = driver.compile(source, options);
    if (is_cacheable && !compiled->binary.empty()) {
      compile::store_binary(key, entry_for(*compiled), environment);
    }
    module_ = std::move(compiled->module);
    log_ = std::move(compiled->log);
  });
}

Program::Program(Driver& driver, const std::string& binary) {
  const HoldsUpExit compiling;
  run_unlocked([&] { module_ = driver.load(binary); });
}

const Module& Program::module() const {
  if (module_.get_deleter().origin.is_this_process()) return *module_;
  throw RuntimeError("a GPU's program can't be used in a forked process");
}

const Kernel* Program::kernel(const std::string& name) {
  if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second.get();
  Owned<Kernel> kernel = module().kernel(name);
  return kernel ? kernels_.emplace(name, std::move(kernel)).first->second.get() : nullptr;
}

}  // namespace plait::gpu
