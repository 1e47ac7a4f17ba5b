/// The file formats, on which plait/_io builds its public functions.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "base/host.h"
#include "io/safetensors.h"
#include "python/bindings.h"
#include "python/calls/operands.h"
#include "python/shutdown.h"

namespace plait::python {
namespace {

/// A name, an array, and the name of the float type to store it as, if not its own.
using Item = std::tuple<std::string, nb::object, std::optional<std::string>>;

/// Takes what `open` does, but for a descriptor.
io::Path to_path(nb::handle name) {
  PyObject* bytes = nullptr;
  if (PyUnicode_FSConverter(name.ptr(), static_cast<void*>(&bytes)) == 0) throw_python_error();
  return nb::steal<nb::bytes>(bytes).c_str();
}

io::StoredType to_stored_type(const std::string& name) {
  if (name == "bfloat16") return io::stored_bfloat16;
  const std::optional<DType> dtype = parse_dtype(name);
  if (!dtype || !is_floating(*dtype)) throw ValueError(name, " is not a float type");
  return *io::find_stored_type(*dtype);
}

void translate_file_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (std::filesystem::filesystem_error& error) {
    set_python_error(error);
  }
}

nb::tuple read_safetensors(nb::handle path) {
  io::Safetensors contents = io::load_safetensors(to_path(path));
  const nb::dict arrays;
  for (io::NamedArray& named : contents.arrays) {
    arrays[nb::cast(named.name)] = wrap(std::move(named.array));
  }
  return nb::make_tuple(arrays, contents.metadata);
}

void write_safetensors(nb::handle path, const std::vector<Item>& items, io::Metadata metadata) {
  io::Safetensors contents{.arrays = {}, .metadata = std::move(metadata)};
  for (const auto& [name, array, float_type] : items) {
    contents.arrays.push_back({name, to_array(array)});
    if (float_type) contents.arrays.back().stored_as = to_stored_type(*float_type);
  }
  io::save_safetensors(to_path(path), contents);
}

void replace_file(nb::handle path, nb::handle write) {
  io::Replacement replacement(to_path(path));
  call_python(write, nb::int_(replacement.descriptor()));
  run_unlocked([&] { replacement.commit(io::Replacement::Flush::if_replacing); });
}

}  // namespace

void define_files(nb::module_& module) {
  nb::register_exception_translator(translate_file_error);
  module.def("read_safetensors", read_safetensors);
  module.def("replace_file", replace_file);
  module.def("write_safetensors", write_safetensors);
}

}  // namespace plait::python
