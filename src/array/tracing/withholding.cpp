#include "array/tracing/withholding.h"

namespace plait {
namespace {

Levels withholdings = 0;
void (*refuse_use)() = nullptr;

}  // namespace

Withholding::Withholding(void (*refuse)()) {
  withholdings |= level_.id().bit;
  refuse_use = refuse;
}

Withholding::~Withholding() {
  withholdings &= ~level_.id().bit;
  for (const Array& array : arrays_) set_trace(array, {});
}

void Withholding::add(const Array& array) {
  arrays_.push_back(array);
  set_trace(array, make_ref<Trace>(Trace::Kind::source, array, level_.id().bit));
}

void Withholding::check(const Trace& trace) {
  if (withholdings != 0 && (trace.live_levels() & withholdings) != 0) refuse_use();
}

}  // namespace plait
