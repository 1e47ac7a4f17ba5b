#include "compile/recipe.h"

#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "compile/digest.h"

namespace plait::compile {
namespace {

/// The lines of /proc/cpuinfo that say what a processor can run, on x86, Arm, POWER and RISC-V.
constexpr std::array<std::string_view, 6> feature_labels{"model name", "flags", "Features",
                                                         "CPU part",   "cpu\t", "isa"};

/// Machines may share a home folder, and -march=native means something else on each.
std::string describe_processor() {
  utsname system{};
  uname(&system);
  std::string text = concat(system.sysname, " ", system.machine);
  std::ifstream first_processor("/proc/cpuinfo");
  for (std::string line; std::getline(first_processor, line) && !line.empty();) {
    const auto begins_line = [&](std::string_view label) { return line.starts_with(label); };
    if (std::any_of(feature_labels.begin(), feature_labels.end(), begins_line)) text += line;
  }
  return text;
}

}  // namespace

const Platform& Platform::current() {
  // Never destroyed, because a build may still be running when exit begins.
  static const Platform& platform = *new Platform{PLAIT_VERSION, digest_of(describe_processor())};
  return platform;
}

std::string key_of(const Recipe& recipe, const Compiler& compiler, const Platform& platform) {
  const std::vector<std::string> facts{platform.version,
                                       platform.processor,
                                       compiler.identity,
                                       digest_of_list(recipe.flags),
                                       digest_of_list(recipe.link_flags),
                                       std::string(source_name(recipe.language)),
                                       recipe.prelude,
                                       recipe.source};
  return digest_of_list(facts);
}

}  // namespace plait::compile
