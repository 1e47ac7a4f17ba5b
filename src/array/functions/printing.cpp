#include "array/functions/printing.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "array/functions/numerals.h"
#include "array/number.h"
#include "array/tracing/tracing.h"
#include "base/text.h"

namespace plait {
namespace {

// NumPy's defaults.
constexpr int64_t most_shown_in_full = 1000;
constexpr int64_t edge_items = 3;
constexpr size_t line_width = 75;

constexpr int64_t gap = -1;

using Words = std::vector<std::string>;

/// The positions that are shown along an axis, with a `gap` for those that aren't.
std::vector<int64_t> shown_positions(const Array& array, int axis) {
  const int64_t length = array.shape()[axis];
  const bool is_cut = array.size() > most_shown_in_full && length > 2 * edge_items;
  std::vector<int64_t> positions;
  for (int64_t position = 0; position < length; ++position) {
    if (is_cut && position == edge_items) {
      positions.push_back(gap);
      position = length - edge_items;
    }
    positions.push_back(position);
  }
  return positions;
}

void collect(const Array& array, const std::byte* first, int axis, std::vector<Number>& numbers) {
  if (axis == array.ndim()) return numbers.push_back(Number::load(first, array.dtype()));
  for (const int64_t position : shown_positions(array, axis)) {
    if (position != gap)
      collect(array, first + position * array.strides()[axis], axis + 1, numbers);
  }
}

std::string word_for(const Number& number, DType dtype) {
  if (dtype == DType::boolean) return number.integer() != 0 ? "True" : "False";
  if (dtype == DType::uint64) return concat(static_cast<uint64_t>(number.integer()));
  if (is_integer(dtype)) return concat(static_cast<int64_t>(number.integer()));

  const std::string real = numeral(number.real(), real_dtype(dtype));
  if (!is_complex(dtype)) return real.find_first_of(".en") == real.npos ? real + ".0" : real;
  const double imaginary = number.complex().imag();
  if (real == "0") return numeral(imaginary, real_dtype(dtype)) + "j";
  return concat("(", real, numeral(imaginary, real_dtype(dtype), Plus::shown), "j)");
}

Words exact_words(const std::vector<Number>& numbers, DType dtype) {
  Words words;
  size_t width = dtype == DType::boolean ? std::string_view("False").size() : 0;
  for (const Number& number : numbers) {
    width = std::max(width, words.emplace_back(word_for(number, dtype)).size());
  }
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
  return words;
}

Words inexact_words(const std::vector<Number>& numbers, DType dtype) {
  std::vector<double> reals;
  std::vector<double> imaginaries;
  for (const Number& number : numbers) {
    reals.push_back(number.real());
    imaginaries.push_back(number.complex().imag());
  }
  Words words = aligned_numerals(reals, real_dtype(dtype));
  if (!is_complex(dtype)) return words;
  Words ends = aligned_numerals(imaginaries, real_dtype(dtype), Plus::shown);
  for (size_t i = 0; i < words.size(); ++i) {
    words[i] += ends[i].insert(ends[i].find_last_not_of(' ') + 1, "j");
  }
  return words;
}

/// Sets an array's words in brackets and lines.
class Page {
 public:
  Page(const Array& array, Words words) : array_(array), words_(std::move(words)) { add_block(0); }

  const std::string& text() const { return text_; }

 private:
  void add_block(int axis) {
    text_ += '[';
    for (const int64_t position : shown_positions(array_, axis)) {
      if (axis == array_.ndim() - 1) {
        add_word(position == gap ? "..." : words_[next_++], position == 0);
        continue;
      }
      if (position != 0) start_line(axis, array_.ndim() - axis - 1);
      position == gap ? void(text_ += "...") : add_block(axis + 1);
    }
    text_ += ']';
  }

  /// A line keeps room for the brackets that may close it.
  void add_word(const std::string& word, bool is_first) {
    const size_t column = text_.size() - (text_.rfind('\n') + 1);
    if (!is_first && column + 1 + word.size() + array_.ndim() > line_width) {
      text_.erase(text_.find_last_not_of(' ') + 1);
      start_line(array_.ndim() - 1, 1);
    } else if (!is_first) {
      text_ += ' ';
    }
    text_ += word;
  }

  void start_line(int axis, int breaks) { text_.append(breaks, '\n').append(axis + 1, ' '); }

  const Array& array_;
  Words words_;
  size_t next_ = 0;
  std::string text_;
};

}  // namespace

std::string to_text(const Array& array) {
  const DType dtype = array.dtype();
  if (is_abstract(array)) return concat("traced(shape=", array.shape(), ", dtype=", dtype, ")");
  if (array.size() == 0) return "[]";
  const Array readable = concrete(array, "printing", Reading::decision);
  std::vector<Number> numbers;
  collect(readable, readable.data(), 0, numbers);
  if (array.ndim() == 0) return word_for(numbers[0], dtype);
  return Page(array, (is_inexact(dtype) ? inexact_words : exact_words)(numbers, dtype)).text();
}

}  // namespace plait
