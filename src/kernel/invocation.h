/// One call of a native function, complete but for its arrays' addresses. It refers to no array, so
/// a stream's worker can make it without the engine lock.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "array/evaluation/staging.h"
#include "base/shared_library.h"
#include "kernel/native_call.h"

namespace plait::kernel {

struct Outcome {
  std::optional<DType> dtype = {};  ///< Nothing for `void`.
  Element value = {};
  std::optional<std::string> exception = {};  ///< The message of one that the function threw.
};

class Invocation {
 public:
  Invocation(std::shared_ptr<const SharedLibrary> code, void* function, std::optional<DType> result,
             size_t argument_count);

  void add_value(const Element& value, DType dtype);
  void add_pointer();

  /// `layout` counts in elements.
  void add_view(Layout layout);

  /// There is an address for each pointer and view.
  Outcome run(Addresses addresses) const;

 private:
  struct Argument {
    std::optional<DType> dtype = {};  ///< Of a value.
    Element value = {};
    int view = -1;
  };

  std::shared_ptr<const SharedLibrary> code_;
  void* function_;
  std::optional<DType> result_;
  std::vector<Argument> arguments_;
  std::vector<Layout> views_;
};

}  // namespace plait::kernel
