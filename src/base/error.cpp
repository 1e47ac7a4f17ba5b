#include "base/error.h"

namespace plait {

void invariant_failed(const char* condition, const char* file, int line) {
  throw RuntimeError("internal error in plait, please report it: ", condition, " is false at ",
                     file, ":", line);
}

}  // namespace plait
