/// Libraries loaded at run time, so that one build serves machines with and without them.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>

namespace plait {

class SharedLibrary {
 public:
  /// Loads the first that can be loaded, keeping its symbols from other libraries. A name with no
  /// slash is looked for in the system's folders. Raises RuntimeError, with each reason, if none
  /// can.
  static SharedLibrary open(std::initializer_list<std::string> names);

  /// The path of a file in the folder that plait's own library was loaded from.
  static std::string beside_plait(const std::string& file_name);

  /// The name by which it was opened.
  const std::string& name() const { return name_; }

  bool has(const std::string& symbol) const;

  /// Raises RuntimeError if there is no such symbol.
  void* address_of(const std::string& symbol) const;

 private:
  SharedLibrary(void* handle, std::string name);

  std::unique_ptr<void, int (*)(void*)> handle_;
  std::string name_;
};

template <class Signature>
class Entry;

/// A C function in a library, which must outlive it.
template <class Result, class... Arguments>
class Entry<Result(Arguments...)> {
 public:
  Entry(const SharedLibrary& library, const std::string& symbol)
      : function_(reinterpret_cast<Result (*)(Arguments...)>(library.address_of(symbol))) {}

  Result operator()(Arguments... arguments) const { return function_(arguments...); }

 private:
  Result (*function_)(Arguments...);
};

}  // namespace plait
