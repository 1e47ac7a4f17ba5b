#include "fuzz/targets.h"

#include <plait/ffi/error.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <stdexcept>

#include "array/creation.h"
#include "array/evaluation/evaluate.h"
#include "base/error.h"
#include "io/npy.h"
#include "symbol/display.h"
#include "symbol/file.h"
#include "symbol/format.h"
#include "symbol/formula.h"
#include "symbol/mxnet/mxnet.h"

namespace plait::fuzz {
namespace {

/// A valid graph can ask for any amount of work, so one with larger arrays is not run.
constexpr double most_elements = 1 << 14;

/// One file serves the process, and is removed at its end.
const io::Path& file_with(std::string_view bytes) {
  struct Scratch {
    ~Scratch() { std::filesystem::remove(path); }
    io::Path path = std::filesystem::temp_directory_path() / concat("plait-fuzz-", getpid());
  };
  static const Scratch scratch;
  std::filesystem::remove(scratch.path);  // Truncating it would wait for the disk.
  std::ofstream(scratch.path, std::ios::binary).write(bytes.data(), std::ssize(bytes));
  return scratch.path;
}

/// A graph that loads may still be wrong, and may say so with any of the user's errors.
void allowing_errors(auto work) {
  try {
    work();
  } catch (const Error&) {
    return;
  } catch (const ffi::Error&) {
    return;
  }
}

bool is_large(const std::optional<Dims>& shape) {
  double count = 1;
  for (const int64_t size : shape.value_or(Dims())) count *= std::max<double>(size, 1);
  return count > most_elements;
}

/// `guess` is for each variable whose shape is neither declared nor deduced.
void run_small(const sym::Model& model, const Dims& guess) {
  const sym::Graph& graph = model.symbol->graph();
  sym::ArrayTypes types;
  for (const auto& [name, array] : model.parameters) {
    if (graph.find_variable(name) != nullptr) types[name] = {array.shape(), array.dtype()};
  }
  for (const sym::Graph::Variable& variable : graph.variables()) {
    Dims shape = sym::infer_shapes(*model.symbol, types)[variable.value].value_or(guess);
    std::ranges::replace(shape, sym::any_size, 2);
    types[std::string(variable.name)].shape = shape;
  }
  if (std::ranges::any_of(sym::infer_shapes(*model.symbol, types), is_large)) return;

  const auto dtypes = sym::infer_dtypes(*model.symbol, types);
  sym::Bindings inputs;
  for (const sym::Graph::Variable& variable : graph.variables()) {
    if (model.parameters.contains(variable.name)) continue;
    const DType dtype = dtypes[variable.value].value_or(DType::float32);
    inputs.emplace(variable.name, full(*types.find(variable.name)->second.shape, Number(1), dtype));
  }
  evaluate(sym::run(*model.symbol, inputs, model.parameters));
}

void exercise(const sym::Model& model) {
  const std::string text = sym::to_json(*model.symbol);
  try {
    if (sym::to_json(*sym::from_json(text)) != text) throw ValueError("it changed");
  } catch (const ValueError& error) {
    throw std::logic_error(concat("a graph didn't survive saving: ", error.what()));
  }
  allowing_errors([&] { sym::summary(*model.symbol); });
  allowing_errors([&] { sym::to_svg(*model.symbol); });
  for (const Dims& guess : {Dims{3, 3}, Dims{2, 2, 4, 4}}) {
    allowing_errors([&] { run_small(model, guess); });
  }
}

void parse_npy(std::string_view bytes) {
  const Array array = io::load_npy(file_with(bytes));
  if (array.size() > std::ssize(bytes)) throw std::logic_error("it has more elements than bytes");
}

constexpr std::array<Target, 6> all_targets{{
    {"formula", [](std::string_view text) { exercise({sym::parse(text), {}}); }},
    {"graph", [](std::string_view text) { exercise({sym::from_json(text), {}}); }},
    {"safetensors", [](std::string_view bytes) { exercise(sym::load(file_with(bytes))); }},
    {"npy", parse_npy},
    {"mxnet_graph", [](std::string_view text) { exercise({sym::mxnet::parse_graph(text), {}}); }},
    {"mxnet_params", [](std::string_view bytes) { sym::mxnet::parse_parameters(bytes); }},
}};

}  // namespace

bool Target::run(std::string_view bytes) const {
  try {
    parse(bytes);
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::value) throw;
    return false;
  }
}

std::span<const Target> targets() { return all_targets; }

}  // namespace plait::fuzz
