/// During shutdown, Python ends a daemon thread that asks for the GIL by unwinding its stack. That
/// would run our destructors without the lock, so calls that may ask for it go through this file,
/// which stops the thread where it is.
#pragma once

#include <array>
#include <chrono>
#include <thread>

#include "python/calls/boundary.h"

namespace plait::python {

/// Makes a call to Python's or NumPy's C API, and returns its result. It must not throw.
template <class Call>
[[gnu::noinline]] auto park_if_ended(Call call) {
  struct Park {
    bool armed = true;

    ~Park() {
      if (!armed) return;
      while (true) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } park;
  const auto result = call();
  park.armed = false;
  return result;
}

/// `function(objects...)`, for a function that may run Python code or release the GIL.
template <class... Objects>
nb::object call_python(nb::handle function, const Objects&... objects) {
  const std::array<PyObject*, sizeof...(objects)> arguments{nb::handle(objects).ptr()...};
  return checked(park_if_ended([&] {
    return PyObject_Vectorcall(function.ptr(), arguments.data(), arguments.size(), nullptr);
  }));
}

}  // namespace plait::python
