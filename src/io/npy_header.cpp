#include "io/npy_header.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/error.h"
#include "io/json.h"

namespace plait::io {
namespace {

/// As "f4".
std::string code_of(DType dtype) {
  constexpr std::string_view letters = "buifc";  // By kind.
  return concat(letters.substr(static_cast<size_t>(kind_of(dtype)), 1), itemsize(dtype));
}

DType dtype_for(std::string_view description) {
  const std::string_view code = description.substr(description.find_first_of("<>|=") == 0 ? 1 : 0);
  for (int index = 0; index < dtype_count; ++index) {
    if (code_of(static_cast<DType>(index)) == code) return static_cast<DType>(index);
  }
  const std::string_view what = code.starts_with('O')           ? "pickled Python objects"
                                : code.find_first_of("SU") == 0 ? "text"
                                : code.find_first_of("Mm") == 0 ? "dates or durations"
                                                                : "elements";
  throw ValueError("it holds ", what, " of type ", quote(description),
                   ", and plait has no arrays of those");
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  NpyHeader parse() {
    expect("{");
    read_items("}", [this] { read_entry(); });
    skip_spaces();
    if (!rest_.empty()) refuse("its end");
    if (!description_ || !is_fortran_ || !shape_) {
      throw ValueError("its header lacks one of descr, fortran_order and shape");
    }
    const DType dtype = dtype_for(*description_);
    check_shape(*shape_, itemsize(dtype));
    return {dtype, *shape_, *is_fortran_, description_->starts_with('>')};
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    constexpr size_t shown = 20;
    throw ValueError("its header is damaged: expected ", expected, ", found ",
                     quote(rest_.substr(0, shown)));
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(quote(token));
  }

  void read_items(std::string_view closer, auto read_item) {
    while (!accept(closer)) {
      read_item();
      if (!accept(",")) return expect(closer);
    }
  }

  void read_entry() {
    const std::string_view key = read_string();
    expect(":");
    if (key == "descr" && !description_) {
      if (accept("[")) throw ValueError("it holds records, and plait has no arrays of those");
      description_ = read_string();
    } else if (key == "fortran_order" && !is_fortran_) {
      is_fortran_ = accept("True");
      if (!*is_fortran_ && !accept("False")) refuse("True or False");
    } else if (key == "shape" && !shape_) {
      expect("(");
      shape_.emplace();
      read_items(")", [this] { read_size(); });
    } else {
      throw ValueError("its header has an unknown or repeated key, ", quote(key));
    }
  }

  std::string_view read_string() {
    const bool is_single = accept("'");
    if (!is_single && !accept("\"")) refuse("a string");
    const std::string_view text = rest_.substr(0, rest_.find(is_single ? '\'' : '"'));
    if (text.size() == rest_.size()) refuse("the end of a string");
    rest_.remove_prefix(text.size() + 1);
    return text;
  }

  void read_size() {
    if (shape_->size() == max_ndim) throw ValueError("it has more than ", max_ndim, " axes");
    int64_t size = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
    if (error != std::errc() || size < 0) refuse("a size");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2 marked its long integers.
    shape_->push_back(size);
  }

  std::string_view rest_;
  std::optional<std::string_view> description_;
  std::optional<bool> is_fortran_;
  std::optional<Dims> shape_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text) { return Parser(text).parse(); }

std::string format_npy_header(DType dtype, const Dims& shape) {
  return concat("{'descr': '", itemsize(dtype) == 1 ? "|" : "<", code_of(dtype),
                "', 'fortran_order': False, 'shape': ", shape, ", }");
}

}  // namespace plait::io
