#include "kernel/gpu/parameter_types.h"

#include <algorithm>

#include "base/text.h"
#include "compile/compiler.h"
#include "kernel/declarations.h"
#include "kernel/gpu/spellings.h"

namespace plait::kernel {
namespace {

using gpu::Dialect;
using Types = std::vector<std::string>;

std::string without_spaces(std::string_view text) { return join(tokenize(text)); }

std::string symbol_for(const gpu::Program& program, const std::string& name) {
  const std::vector<std::string> symbols = program.kernel_names();
  if (symbols.empty() || std::ranges::count(symbols, name) > 0) return name;
  std::vector<std::string> matches;
  std::string others;
  for (const std::string& symbol : symbols) {
    const std::string known = read_symbol(symbol).name;
    if (without_spaces(known) == without_spaces(name)) matches.push_back(symbol);
    others += concat(others.empty() ? "" : ", ", known);
  }
  if (matches.size() == 1) return matches[0];
  if (matches.empty()) throw ValueError("the library has no kernel '", name, "'; it has ", others);
  throw ValueError("the kernel '", name, "' is overloaded. Ask for one by its symbol, such as '",
                   matches[0], "', or give each a name of its own.");
}

Types types_of(const Declaration& declaration) {
  Types types;
  for (const Declaration::Parameter& parameter : declaration.parameters) {
    types.push_back(parameter.type);
  }
  return types;
}

class Reader {
 public:
  Reader(gpu::Gpu& gpu, const GpuSource& source, const std::string& name)
      : gpu_(gpu), dialect_(gpu.traits().dialect), source_(source), name_(name) {
    readings_ = find_declarations(tokenize(source.text));
    std::erase_if(readings_, [&](const Declaration& reading) { return reading.name != name; });
  }

  std::optional<Types> types() const {
    for (const Declaration& reading : readings_) {
      if (is_plain(reading)) return types_of(reading);
    }
    if (dialect_ == Dialect::cuda) return ask_cuda();
    for (const Declaration& reading : readings_) {
      if (std::optional<Types> types = ask_opencl(types_of(reading))) return types;
    }
    return std::nullopt;
  }

  /// The parameters as the user wrote them, if that is not in doubt.
  const Declaration* wording(size_t count) const {
    const bool is_sure = readings_.size() == 1 && readings_[0].parameters.size() == count;
    return is_sure ? readings_.data() : nullptr;
  }

 private:
  /// Whether the text can mean only what it says.
  bool is_plain(const Declaration& reading) const {
    return reading.is_certain && std::ranges::all_of(types_of(reading), [&](const auto& type) {
             const bool is_known = parse_gpu_type(type, dialect_).form != CType::Form::unknown;
             return (is_known || is_local_pointer(type)) &&
                    std::ranges::none_of(tokenize(type),
                                         [&](Token word) { return is_redefined(word); });
           });
  }

  bool is_redefined(const Token& word) const {
    if (!word.is_word()) return false;
    const auto is_macro = [&](Tokens directive) {
      return reads(directive, 0, {"define", word.text});
    };
    const auto is_option = [&](const std::string& option) {
      return option.find(word.text) != std::string::npos;
    };
    const std::vector<Token> tokens = tokenize(source_.text);
    // The standard integer types are defined in the text too, as what they say.
    const bool is_typedef = !word.text.ends_with("_t") && !needs_typedef(tokens, word.text);
    return is_typedef || std::ranges::any_of(find_directives(source_.text), is_macro) ||
           std::ranges::any_of(source_.options, is_option);
  }

  /// Null if the compiler refuses the probe.
  std::shared_ptr<gpu::Program> build(std::string_view before, std::string_view probe) const {
    try {
      return gpu_.compile(concat(before, source_.text, "\n", probe), source_.options);
    } catch (const compile::CompileError&) {
      return nullptr;
    }
  }

  /// The probe takes a pointer to the kernel, so its own symbol has the kernel's types.
  std::optional<Types> ask_cuda() const {
    const auto program =
        build("", concat("template <class plait_F> __global__ void plait_probe(plait_F*) {}\n",
                         "template __global__ void plait_probe(decltype(", name_, ")*);\n"));
    for (const std::string& symbol : program ? program->kernel_names() : Types()) {
      const Symbol probe = read_symbol(symbol);
      if (!probe.name.starts_with("plait_probe<") || !probe.parameters) continue;
      return read_demangled(probe.parameters->at(0)).parameters;
    }
    return std::nullopt;
  }

  /// The probe declares the kernel again, which confirms the reading. When it runs, it writes the
  /// number of each type among the spellings, from one, or else zero.
  std::optional<Types> ask_opencl(Types types) const {
    const Types spellings = opencl_spellings(gpu_.traits().has_float64);
    std::string candidates;
    std::string probe = "#define PLAIT_CODE(t) 0";
    for (size_t i = 0; i < spellings.size(); ++i) {
      candidates += concat("typedef ", spellings[i], " plait_type_", i, ";\n");
      probe += concat(" + __builtin_types_compatible_p(t, plait_type_", i, ") * ", i + 1);
    }
    std::string list;
    std::string stores;
    for (size_t i = 0; i < types.size(); ++i) {
      list += concat(i > 0 ? ", " : "", types[i]);
      stores += concat("plait_codes[", i, "] = PLAIT_CODE(", types[i], ");\n");
    }
    probe +=
        concat("\n__kernel void ", name_, "(", list.empty() ? "void" : list, ");\n",
               "__kernel void plait_probe(__global plait_code* plait_codes) {\n", stores, "}\n");
    const auto program = build(candidates + "typedef int plait_code;\n", probe);
    if (!program) return std::nullopt;
    const std::vector<int> codes = run(program, types.size());
    for (size_t i = 0; i < types.size(); ++i) {
      if (codes[i] > 0) types[i] = spellings.at(codes[i] - 1);
      if (codes[i] == 0 && !is_local_pointer(types[i])) types[i] = "";
    }
    return types;
  }

  std::vector<int> run(const std::shared_ptr<gpu::Program>& probe, size_t count) const {
    std::vector<int> codes(count);
    const auto bytes = std::as_writable_bytes(std::span(codes));
    const Ref<Buffer> buffer = gpu_.allocate(std::ssize(bytes));
    gpu::Arguments arguments;
    arguments.add_buffer(*buffer);
    gpu_.launch(*probe->kernel("plait_probe"), {}, arguments);
    gpu_.keep_until_done(probe);
    gpu_.download(bytes.data(), {buffer.get()}, std::ssize(bytes));
    return codes;
  }

  gpu::Gpu& gpu_;
  Dialect dialect_;
  const GpuSource& source_;
  const std::string& name_;
  std::vector<Declaration> readings_;
};

}  // namespace

GpuFinding find_kernel(gpu::Gpu& gpu, gpu::Program& program, const std::optional<GpuSource>& source,
                       const std::string& name) {
  const std::string symbol = symbol_for(program, name);
  GpuFinding finding{program.kernel(symbol)};
  if (finding.kernel == nullptr) throw ValueError("the library has no kernel '", name, "'");
  std::optional<Types> types = read_symbol(symbol).parameters;
  const Declaration* wording = nullptr;
  std::optional<Reader> reader;
  if (source) reader.emplace(gpu, *source, name);
  if (reader && !types) types = reader->types();
  if (!types) return finding;
  if (reader) wording = reader->wording(types->size());

  const Dialect dialect = gpu.traits().dialect;
  finding.prototype = {CType{CType::Form::value}, {}};
  for (size_t i = 0; i < types->size(); ++i) {
    const std::string& type = (*types)[i];
    if (dialect == Dialect::opencl && is_local_pointer(type)) {
      finding.shared.push_back(i);
      continue;
    }
    CType& parameter = finding.prototype->parameters.emplace_back(parse_gpu_type(type, dialect));
    if (wording != nullptr) parameter.text = wording->parameters[i].text;
  }
  return finding;
}

}  // namespace plait::kernel
