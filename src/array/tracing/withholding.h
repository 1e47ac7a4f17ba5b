/// Keeps the engine from reading or writing some storages, whose true contents are elsewhere.
///
/// `sym.trace` records a write and doesn't perform it, so it must get every later use of that
/// storage too. Views can still be made, since they touch no element.
#pragma once

#include <vector>

#include "array/array.h"
#include "array/tracing/trace.h"

namespace plait {

class Withholding {
 public:
  /// `refuse` throws, in place of any use of an array that is withheld.
  explicit Withholding(void (*refuse)());
  ~Withholding();

  /// All of the array's storage, for as long as this lives.
  void add(const Array& array);

  /// Whether the array's storage was made before this was.
  bool is_older(const Array& array) const { return array.storage().birth() < level_.id().start; }

  /// For `trace_of`, through which every use of a traced storage goes.
  static void check(const Trace& trace);

 private:
  Level level_{Level::Kind::batch};
  std::vector<Array> arrays_;
};

}  // namespace plait
