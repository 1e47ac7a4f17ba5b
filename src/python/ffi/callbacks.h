/// The body of a packed function whose context is a Python callable. Any thread may call it.
#pragma once

#include <plait/c_api.h>

namespace plait::python {

PlaitError* call_back(const PlaitFunction* self, const PlaitValue* arguments, int32_t count,
                      PlaitValue* result);

PlaitError* call_back_named(const PlaitFunction* self, const PlaitValue* arguments, int32_t count,
                            const char* const* names, int32_t name_count, PlaitValue* result);

}  // namespace plait::python
