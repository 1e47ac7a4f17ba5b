/// A copy of the environment variables. Reading the real ones is unsafe while another thread sets
/// one, so a build takes a copy on the thread that asks for it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace plait::compile {

class Environment {
 public:
  static Environment current();

  /// Empty if the variable is not set.
  std::string get(std::string_view name) const;

  void set(std::string_view name, std::string_view value);

  /// Each as "NAME=value".
  const std::vector<std::string>& assignments() const { return assignments_; }

 private:
  std::vector<std::string> assignments_;
};

}  // namespace plait::compile
