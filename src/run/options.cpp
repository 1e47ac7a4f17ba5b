#include "run/options.h"

#include <charconv>
#include <utility>

namespace plait::run {

const char* const help =
    R"(usage: plait-run MODEL [--input [NAME=]FILE]... [--output [NAME=]FILE]...
                       [--summary] [--bench [RUNS]]

Runs a model that plait.sym.save wrote, on arrays in NumPy's .npy files.

  -i, --input [NAME=]FILE   An input, or an array to use in place of a parameter.
                            The name may be left out if the model has one input.
  -o, --output [NAME=]FILE  Where to write an output. Give one for each output, in order,
                            or name those that you want. With none, they are printed.
      --summary             List the model's nodes, shapes, inputs and outputs.
                            Without --output or --bench, nothing is run.
      --bench [RUNS]        Time the model: RUNS times, or else for about a second.
  -h, --help                Show this text.

  plait-run model.safetensors --input x=x.npy --output y.npy

PLAIT_NUM_THREADS sets the number of threads. The exit status is 0 for success, 1 if a file
is wrong or the model fails, and 2 if the command is wrong.
)";

namespace {

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

int parse_runs(std::string_view text) {
  int runs = 0;
  std::from_chars(text.data(), text.data() + text.size(), runs);
  if (is_digits(text) && runs > 0) return runs;
  throw UsageError("--bench takes a number of runs from 1 up, not '" + std::string(text) + "'");
}

class Parser {
 public:
  explicit Parser(std::span<const std::string_view> words) : rest_(words) {}

  Options parse() && {
    bool takes_options = true;
    while (!rest_.empty()) {
      const std::string_view word = next();
      if (takes_options && word == "--") {
        takes_options = false;
      } else if (takes_options && word.starts_with('-')) {
        take_option(word);
      } else {
        take_model(std::string(word));
      }
    }
    if (options_.model.empty() && !options_.wants_help) throw UsageError("no model was given");
    return std::move(options_);
  }

 private:
  std::string_view next() { return std::exchange(rest_, rest_.subspan(1)).front(); }

  void take_model(const std::string& word) {
    if (!options_.model.empty()) {
      throw UsageError("unexpected '" + word + "': each file needs its own --input or --output");
    }
    options_.model = word;
  }

  void take_option(std::string_view word) {
    const std::string name(word.substr(0, word.find('=')));
    std::optional<std::string_view> value;
    if (name.size() < word.size()) value = word.substr(name.size() + 1);
    if (name == "--input" || name == "-i") {
      options_.inputs.push_back(file_for(name, value));
    } else if (name == "--output" || name == "-o") {
      options_.outputs.push_back(file_for(name, value));
    } else if (name == "--bench") {
      if (!value && !rest_.empty() && is_digits(rest_.front())) value = next();
      options_.timed_runs = value ? parse_runs(*value) : 0;
    } else if (word == "--summary") {
      options_.wants_summary = true;
    } else if (word == "--help" || word == "-h") {
      options_.wants_help = true;
    } else {
      throw UsageError("unknown option '" + std::string(word) + "'");
    }
  }

  std::string file_for(const std::string& option, std::optional<std::string_view> value) {
    if (!value && !rest_.empty() && !rest_.front().starts_with('-')) value = next();
    if (!value || value->empty() || value->ends_with('='))
      throw UsageError(option + " needs a file");
    return std::string(*value);
  }

  std::span<const std::string_view> rest_;
  Options options_;
};

}  // namespace

Options parse_options(std::span<const std::string_view> words) { return Parser(words).parse(); }

}  // namespace plait::run
