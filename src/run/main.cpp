/// `plait-run`: runs a saved model on `.npy` files. It uses only the public interface.
#include <plait/symbol.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <set>

#include "run/options.h"

namespace plait::run {
namespace {

using Names = Symbol::Names;
using Arrays = std::vector<Array>;

constexpr int usage_status = 2;

/// A name in a file must not be able to drive the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, '?');
  return text;
}

std::string listed(const Names& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + printable(name);
  return text.empty() ? "none" : text;
}

struct NamedFile {
  std::optional<size_t> position;  ///< Of its name.
  std::string path;
};

/// Both a name and a path may have an equals sign, so the names that there are decide.
NamedFile split(const std::string& word, const Names& names) {
  NamedFile found{std::nullopt, word};
  for (size_t i = 0; i < names.size(); ++i) {
    const bool is_longer = !found.position || names[i].size() > names[*found.position].size();
    if (is_longer && word.starts_with(names[i] + "="))
      found = {i, word.substr(names[i].size() + 1)};
  }
  return found;
}

/// A path with an equals sign has a slash before it, as in ./a=b.npy.
void refuse_unknown_name(const std::string& path, const std::string& role, const Names& names) {
  const std::string name = path.substr(0, path.find('='));
  if (name.size() == path.size() || name.find('/') != std::string::npos) return;
  throw UsageError("the model has no " + role + " '" + name + "'; it has " + listed(names));
}

NamedArrays read_inputs(const Model& model, const std::vector<std::string>& words) {
  const Names open = model.list_inputs();
  Names names = open;
  for (const auto& [name, array] : model.params) names.push_back(name);
  NamedArrays inputs;
  for (const std::string& word : words) {
    const auto [position, path] = split(word, names);
    if (!position) refuse_unknown_name(path, "input", open);
    if (!position && open.size() != 1) {
      throw UsageError("say which input '" + path + "' is, as NAME=FILE; the model has " +
                       listed(open));
    }
    const std::string& name = names[position.value_or(0)];
    if (inputs.contains(name)) throw UsageError("the input '" + name + "' is given twice");
    inputs.emplace(name, load_npy(path));
  }
  return inputs;
}

void check_complete(const Model& model, const NamedArrays& inputs) {
  Names missing = model.list_inputs();
  std::erase_if(missing, [&](const std::string& name) { return inputs.contains(name); });
  if (!missing.empty()) throw UsageError("no --input NAME=FILE was given for " + listed(missing));
}

/// An output goes by its own name, as "logits_output", or by its node's.
std::vector<NamedFile> choose_outputs(const Names& outputs, const std::vector<std::string>& words) {
  Names names = outputs;
  for (const std::string& name : outputs) names.push_back(name.substr(0, name.rfind("_output")));
  std::vector<NamedFile> files;
  std::set<std::filesystem::path> paths;
  for (const std::string& word : words) {
    auto [position, path] = split(word, names);
    if (!position) refuse_unknown_name(path, "output", outputs);
    if (!position && words.size() != outputs.size()) {
      throw UsageError("give one --output for each of " + listed(outputs) +
                       ", or name those that you want, as NAME=FILE");
    }
    if (position && std::ranges::count(names, names[*position]) > 1 &&
        *position >= outputs.size()) {
      throw UsageError("'" + names[*position] + "' has several outputs: " + listed(outputs));
    }
    if (!paths.insert(std::filesystem::absolute(path).lexically_normal()).second) {
      throw UsageError("two outputs would both be written to '" + path + "'");
    }
    files.push_back({position.value_or(files.size()) % outputs.size(), std::move(path)});
  }
  return files;
}

Arrays compute(const Model& model, const NamedArrays& inputs) {
  Arrays outputs = model.run(inputs);
  ffi::get_function("array.eval")(outputs);
  return outputs;
}

/// Calls `work`, and returns the milliseconds that it took.
double time_of(auto work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const auto taken = std::chrono::steady_clock::now() - start;
  return std::chrono::duration<double, std::milli>(taken).count();
}

void bench(const Model& model, const NamedArrays& inputs, size_t runs, double first) {
  constexpr double usual_milliseconds = 1000;
  constexpr size_t fewest_runs = 3;
  std::vector<double> times;
  double total = 0;
  while (runs > 0 ? times.size() < runs
                  : total < usual_milliseconds || times.size() < fewest_runs) {
    total += times.emplace_back(time_of([&] { compute(model, inputs); }));
  }
  std::ranges::sort(times);
  std::cout.precision(4);
  std::cout << "first run: " << first << " ms\n"
            << times.size() << " more: median " << times[times.size() / 2] << " ms, fastest "
            << times.front() << " ms, slowest " << times.back() << " ms\n";
}

void print(const Names& names, const Arrays& outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    std::cout << printable(names[i]) << ": " << outputs[i].dtype().name() << " "
              << outputs[i].shape() << "\n"
              << outputs[i] << "\n";
  }
}

void run(const Options& options) {
  const Model model = Model::load(options.model);
  const Names names = model.symbol.list_outputs();
  const std::vector<NamedFile> files = choose_outputs(names, options.outputs);
  const NamedArrays inputs = read_inputs(model, options.inputs);
  if (options.wants_summary) {
    std::cout << model.summary(inputs) << "\nInputs: " << listed(model.list_inputs())
              << "\nOutputs: " << listed(names) << "\n";
    if (files.empty() && !options.timed_runs) return;
  }
  check_complete(model, inputs);
  Arrays outputs;
  const double first = time_of([&] { outputs = compute(model, inputs); });
  for (const auto& [position, path] : files) save_npy(path, outputs[*position]);
  if (options.timed_runs) {
    bench(model, inputs, *options.timed_runs, first);
  } else if (files.empty()) {
    print(names, outputs);
  }
}

int run_command(std::span<const std::string_view> words) {
  try {
    const Options options = parse_options(words);
    if (options.wants_help) {
      std::cout << help;
    } else {
      run(options);
    }
    if (!std::cout.flush()) throw std::runtime_error("cannot write to the standard output");
    return EXIT_SUCCESS;
  } catch (const UsageError& error) {
    std::cerr << "plait-run: " << error.what() << "\nTry 'plait-run --help'.\n";
    return usage_status;
  } catch (const std::exception& error) {
    std::cerr << "plait-run: " << (*error.what() != 0 ? error.what() : "out of memory") << "\n";
    return EXIT_FAILURE;
  }
}

}  // namespace
}  // namespace plait::run

int main(int count, char** words) {
  return plait::run::run_command(
      std::vector<std::string_view>(words + std::min(count, 1), words + count));
}
