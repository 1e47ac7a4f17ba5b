#include "symbol/mxnet/mxnet.h"

#include <algorithm>

#include "base/error.h"
#include "io/diagnosis.h"
#include "symbol/limits.h"
#include "symbol/mxnet/importer.h"
#include "symbol/mxnet/parameters.h"

namespace plait::sym::mxnet {
namespace {

constexpr std::string_view order_of_files = "the graph comes first, and then the parameters";

std::string read_start(const Source& source, int64_t length) {
  std::string text(std::min(source.size, length), '\0');
  source.read(0, std::as_writable_bytes(std::span(text)));
  return text;
}

auto read_file(const io::Path& path, auto parse) {
  return io::about_file("load", path, [&] {
    const io::InputFile file(path);
    const auto read = [&](int64_t offset, std::span<std::byte> bytes) { file.read(offset, bytes); };
    return parse(Source{file.size(), read});
  });
}

void check_graph_file(std::string_view start, int64_t size) {
  constexpr std::string_view not_one = "it is not an MXNet graph, but seems to be ";
  if (start.empty()) throw ValueError("it is empty");
  if (start.starts_with(parameters_magic)) {
    throw ValueError(not_one, "a .params file; ", order_of_files);
  }
  const std::optional<std::string_view> kind = io::guess_kind_of_file(start);
  if (kind && !start.starts_with('{')) throw ValueError(not_one, *kind);
  if (size > max_json_bytes) {
    throw ValueError("it has ", size, " bytes, and the limit for a graph is ", max_json_bytes);
  }
}

Bindings check_and_read_parameters(const Source& source) {
  constexpr std::string_view not_one = "it is not an MXNet .params file";
  const std::string start = read_start(source, io::telling_bytes);
  if (start.empty()) throw ValueError("it is empty");
  if (start.starts_with(parameters_magic) || parameters_magic.starts_with(start)) {
    return read_parameters(source);
  }
  if (start.starts_with('{')) throw ValueError(not_one, ", but seems to be JSON; ", order_of_files);
  const std::optional<std::string_view> kind = io::guess_kind_of_file(start);
  if (kind) throw ValueError(not_one, ", but seems to be ", *kind);
  throw ValueError(not_one, ": those start with the number 0x112");
}

SavedGraph check_and_read_graph(const Source& source) {
  check_graph_file(read_start(source, io::telling_bytes), source.size);
  return read_saved_graph(read_start(source, source.size));
}

}  // namespace

SymbolRef parse_graph(std::string_view text, const Bindings& parameters) {
  check_graph_file(text, std::ssize(text));
  return import_graph(read_saved_graph(text), parameters);
}

Bindings parse_parameters(std::string_view bytes) {
  const auto read = [&](int64_t offset, std::span<std::byte> part) {
    std::copy_n(std::as_bytes(std::span(bytes)).begin() + offset, part.size(), part.begin());
  };
  return check_and_read_parameters({std::ssize(bytes), read});
}

Model load(const io::Path& graph, const std::optional<io::Path>& parameters) {
  const SavedGraph saved = read_file(graph, check_and_read_graph);
  Model model;
  if (parameters) model.parameters = read_file(*parameters, check_and_read_parameters);
  model.symbol =
      io::about_file("load", graph, [&] { return import_graph(saved, model.parameters); });
  return model;
}

}  // namespace plait::sym::mxnet
