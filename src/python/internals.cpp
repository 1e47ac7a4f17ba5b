/// The engine's controls and gauges, on which the Python package builds its public functions.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <tuple>
#include <vector>

#include "array/evaluation/deferral.h"
#include "array/evaluation/evaluate.h"
#include "array/evaluation/profile.h"
#include "array/tracing/tracing.h"
#include "backend/cpu/blas.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/loops/native.h"
#include "base/host.h"
#include "base/thread_pool.h"
#include "device/allocator.h"
#include "python/bindings.h"
#include "python/calls/parameters.h"
#include "python/transforms/capture.h"
#include "python/transforms/trees.h"

namespace plait::python {
namespace {

const Array& expect_array(nb::handle object) {
  if (!is_array(object)) throw TypeError("expected a plait array, not ", repr_of(object.type()));
  return array_of(object);
}

/// Copies, since another thread may change the list while the engine works.
std::vector<Array> arrays_among(const nb::iterable& objects) {
  std::vector<Array> arrays;
  for (const nb::handle object : objects) {
    if (is_array(object)) arrays.push_back(array_of(object));
  }
  return arrays;
}

/// A profile that can be stopped before Python lets go of it.
class Recording {
 public:
  void stop() {
    if (profile_) finished_ = profile_->kernels();
    profile_.reset();
  }

  /// A copy, since the Python code that reads it may run more loops.
  std::vector<KernelRecord> kernels() const { return profile_ ? profile_->kernels() : finished_; }

 private:
  std::optional<Profile> profile_{std::in_place};
  std::vector<KernelRecord> finished_;
};

nb::dict to_dict(const KernelRecord& record) {
  nb::dict fields;
  fields["name"] = record.name;
  fields["shape"] = to_tuple(record.shape);
  fields["bytes_read"] = record.bytes_read;
  fields["bytes_written"] = record.bytes_written;
  fields["line"] = record.line;
  fields["note"] = record.note;
  fields["start"] = record.start;
  fields["seconds"] = record.seconds;
  fields["thread"] = record.thread;
  return fields;
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (Error& error) {
    set_python_error(error);
  }
}

void define_evaluation(nb::module_& module) {
  module.def(
      "evaluate",
      [](const nb::tuple& trees) {
        const bool is_lone = trees.size() == 1 && is_array(trees[0]);
        Objects leaves;
        if (!is_lone) Structure().add(trees, leaves);
        finish(arrays_among(is_lone ? nb::borrow<nb::iterable>(trees)
                                    : nb::borrow<nb::iterable>(to_list(leaves))));
        DeferredReference::drop_released();
      },
      nb::arg("trees"));
  module.def(
      "explain", [](const nb::iterable& arrays) { return explain(arrays_among(arrays)); },
      nb::arg("arrays"));
  module.def("is_eager", is_eager);
  module.def("set_eager", set_eager, nb::arg("flag"));
  module.def("is_computed", [](nb::handle array) { return expect_array(array).is_computed(); });
  module.def(
      "is_scalar",
      [](nb::handle object) { return is_array(object) && array_of(object).is_scalar(); },
      nb::arg("object").none());
  module.attr("small_size") = small_size;
}

void define_tracing(nb::module_& module) {
  module.def("is_transforming", is_transforming);
  module.def("is_abstract", [](nb::handle array) {
    return is_symbolic(array) || is_abstract(expect_array(array));
  });
  module.def("is_weak",
             [](nb::handle array) { return !is_symbolic(array) && expect_array(array).is_weak(); });
  module.def("persist", [](nb::handle array) { persist(expect_array(array)); });
}

void define_machine(nb::module_& module) {
  module.def("set_num_threads", set_num_threads, nb::arg("n"),
             "Sets the most threads that work on one loop.");
  module.def("get_num_threads", num_threads, "The most threads that work on one loop.");
  module.def("pause_unlocked_work", pause_unlocked_work);
  module.def("resume_unlocked_work", resume_unlocked_work);
  module.def("instruction_set", cpu::instruction_set);
  module.def("available_instruction_sets", cpu::available_instruction_sets);
  module.def("use_instruction_set", cpu::use_instruction_set, nb::arg("name"));
  module.def("native_mode", cpu::native_mode);
  module.def("set_native_mode", cpu::set_native_mode, nb::arg("mode"));
  module.def("describe_blas", cpu::describe_blas);
  module.def("memory_use", [] {
    const MemoryUse use = memory_use();
    return std::tuple(use.live, use.cached, use.peak);
  });
  module.def("reset_peak_memory", reset_peak_memory);
}

}  // namespace

void define_internals(nb::module_& module) {
  nb::register_exception_translator(translate_error);
  define_evaluation(module);
  define_tracing(module);
  define_machine(module);
  module.def("source_line", [] { return host().source_line(); });
  nb::class_<Recording>(module, "Profile", "Records every loop that runs until it is stopped.")
      .def(nb::init<>())
      .def("stop", &Recording::stop)
      .def("kernels", [](const Recording& recording) {
        nb::list records;
        for (const KernelRecord& record : recording.kernels()) records.append(to_dict(record));
        return records;
      });
}

}  // namespace plait::python
