/// The module that the Python tests of packed functions call.
#include <plait/plait.h>

#include <atomic>
#include <cstdio>
#include <stdexcept>
#include <thread>

namespace {

using namespace plait;

std::atomic<int64_t> alive = 0;

struct Counter : Derive<Counter, "test.Counter"> {
  explicit Counter(int64_t count = 0) : count(count) { ++alive; }
  ~Counter() { --alive; }
  int64_t add(int32_t step) { return count += step; }

  int64_t count;
  int64_t serial = 7;
  Any tag;
};

struct Timer : Derive<Timer, "test.Timer", Counter> {
  double seconds = 0.5;
};

struct Name : Derive<Name, "test.Name"> {
  explicit Name(std::string text) : text(std::move(text)) {}
  const std::string text;
};

struct Secret : Derive<Secret, "test.Secret"> {
  explicit Secret(int /*code*/) {}
};

double scale(int32_t x, double factor) { return x * factor; }

int64_t twice(Function f, int64_t x) { return f(f(x)).as<int64_t>(); }

void axpy(const Elements<float>& y, const Elements<const float>& x, float a) {
  for (int64_t i = 0; i < y.shape()[0]; ++i) y(i) += a * x(i);
}

Function make_reader(Elements<const double> x) {
  return [x = std::move(x)] { return std::pair(x(0), get_function("op.sum")(x)); };
}

Any norm(Any x) {
  return get_function("op.sqrt")(get_function("op.sum")(get_function("op.multiply")(x, x)));
}

void fail(const std::string& kind) {
  if (kind == "standard") throw std::out_of_range("too far");
  throw Error(kind.c_str(), "it failed");  // The place of the error.
}

std::string catch_error(const Function& f) {
  try {
    f();
  } catch (const ValueError& error) {
    return std::string("ValueError: ") + error.what();
  }
  return "";
}

/// Is destroyed after Python has ended. A thread then uses and releases what it was given.
struct AtExit {
  ~AtExit() {
    std::thread([this] {
      for (const Any& value : kept) {
        try {
          if (const auto function = value.try_as<Function>()) (*function)();
        } catch (const RuntimeError& error) {
          std::puts(error.what());
        }
      }
      kept.clear();
    }).join();
  }

  std::vector<Any> kept;
} at_exit;

void release_on_thread() {
  std::thread([] { at_exit.kept.clear(); }).join();
}

void call_on_threads(const Function& f, int count) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int id = 0; id < count; ++id) threads.emplace_back(f, id);
  for (std::thread& thread : threads) thread.join();
}

void call_until_refused(const Function& f) {
  std::thread([f] {
    try {
      while (true) f();
    } catch (const RuntimeError&) {
    }
  }).detach();
}

void define_classes() {
  Class<Counter>()
      .constructor<int64_t>({.parameters = {{"count", 0}}})
      .field("count", &Counter::count, "The total so far.")
      .read_only("serial", &Counter::serial)
      .field("tag", &Counter::tag)
      .method("add", &Counter::add, {.parameters = {{"step", 1}}})
      .static_method("alive", [] { return alive.load(); });
  Class<Timer>().field("seconds", &Timer::seconds);
  Class<Name>().constructor<std::string>({.parameters = {"text"}}).field("text", &Name::text);
}

}  // namespace

PLAIT_MODULE(module) {
  define_classes();
  module.set("answer", 42)
      .def("echo", [](Any value) { return value; })
      .def("describe", [](AnyView value) { return value.description(); })
      .def("parse_dtype", [](DType dtype) { return dtype; })
      .def("scale", scale, {.parameters = {"x", {"factor", 2.0}}, .doc = "Multiplies x."})
      .def("twice", twice)
      .def("call", [](Arguments all) { return all[0].as<Function>().call(all.subspan(1)); })
      .def("call_named",
           [](const Function& f, const List& values, const std::string& name) {
             const char* const names[] = {name.c_str()};
             return f.call(values.items(), names);
           })
      .def("call_registered", [](const std::string& name, Any x) { return get_function(name)(x); })
      .def("adder", [](int64_t n) { return [n](int64_t x) { return x + n; }; })
      .def("axpy", axpy)
      .def("address", [](const Elements<const void>& x) { return uintptr_t(x.data()); })
      .def("reader", make_reader)
      .def("norm", norm)
      .def("fail", fail)
      .def("catch_error", catch_error)
      .def("make_counter", [](int64_t count) { return make_object<Counter>(count); })
      .def("make_timer", [] { return make_object<Timer>(); })
      .def("make_name", [](std::string text) { return make_object<Name>(std::move(text)); })
      .def("make_secret", [] { return make_object<Secret>(1); })
      .def("keep", [](Any value) { at_exit.kept.push_back(std::move(value)); })
      .def("release_on_thread", release_on_thread, {.lock = Lock::released})
      .def("call_on_threads", call_on_threads, {.lock = Lock::released})
      .def("call_until_refused", call_until_refused);
}
