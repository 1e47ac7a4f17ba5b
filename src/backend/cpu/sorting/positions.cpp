/// An argsort is a plain sort of words that each hold the leading bits of a key, above a position.
/// So it is stable, and moves through memory in order. The few words whose leading bits tie are
/// sorted again, by the bits that follow.
#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <vector>

#include "backend/cpu/lines.h"
#include "backend/cpu/sorting/few_values.h"
#include "backend/cpu/sorting/quicksort.h"
#include "backend/cpu/sorting/sorting.h"
#include "base/error.h"

namespace plait::cpu {
namespace {

using Words = std::span<int64_t>;

/// The zeros share a key, and so do the NaNs. A round number's key ends in zeros, as its bits do.
template <class Bits, int fraction_bits>
int64_t float_key(const std::byte* place) {
  constexpr int64_t all = std::numeric_limits<Bits>::max();
  constexpr int64_t infinity = all >> fraction_bits << fraction_bits;
  constexpr int64_t nan = infinity + (int64_t{1} << (fraction_bits - 1));
  const int64_t bits = load_element<Bits>(place);
  const int64_t sign = bits >> std::numeric_limits<int64_t>::digits;
  return (bits & all) > infinity ? nan : ((bits & all) ^ sign) - sign;
}

template <class T>
int64_t key_of(const std::byte* place) {
  if constexpr (std::is_same_v<T, double>) return float_key<int64_t, 52>(place);
  if constexpr (std::is_same_v<T, float>) return float_key<int32_t, 23>(place);
  if constexpr (std::is_same_v<T, Float16>) return float_key<int16_t, 10>(place);
  if constexpr (std::is_same_v<T, bool>) return *place != std::byte{0} ? 1 : 0;
  if constexpr (std::is_same_v<T, uint64_t>) {
    return load_element<int64_t>(place) ^ std::numeric_limits<int64_t>::min();
  }
  if constexpr (std::is_integral_v<T>) return load_element<T>(place);
  invariant_failed("the type is real", __FILE__, __LINE__);
}

/// Which bits tell some keys apart.
struct Survey {
  int64_t least = std::numeric_limits<int64_t>::max();
  int64_t greatest = std::numeric_limits<int64_t>::min();
  uint64_t set_bits = 0;

  void add(const Survey& other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
    set_bits |= other.set_bits;
  }

  uint64_t height_of(int64_t key) const { return static_cast<uint64_t>(key - least); }
};

struct KeyReader {
  int64_t (*one)(const std::byte* element);
  Survey (*many)(Words keys, Cursor elements);
};

template <class T>
Survey read_keys(Words keys, Cursor elements) {
  Survey survey;
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    const int64_t key = keys[i] = key_of<T>(elements.at(i));
    survey.add({key, key, static_cast<uint64_t>(key)});
  }
  return survey;
}

/// Orders lines of one length and type, one at a time.
class PositionSorter {
 public:
  PositionSorter(DType dtype, int64_t length, int workers)
      : reader_(with_type(
            dtype,
            []<class T>(std::type_identity<T>) { return KeyReader{key_of<T>, read_keys<T>}; })),
        quicksort_(workers),
        workers_(workers),
        position_bits_(static_cast<int>(std::bit_width(static_cast<uint64_t>(length - 1)))),
        position_mask_((int64_t{1} << position_bits_) - 1),
        surveys_(piece_count(length)) {}

  void order(Words words, Cursor line, Ranks ranks) {
    read_line(words, line);
    if (quicksort_.is_sorted(words)) return list_positions(words);
    if (argsort_few_values(words, workers_)) return;
    const int shift = make_words(words);
    ranks ? quicksort_.select(words, *ranks, position_mask_) : quicksort_.sort(words);
    if (!is_exact(shift)) {
      ranks ? settle_ties_at(*ranks, words, shift) : settle_all_ties(words, shift);
    }
    keep_positions(words);
  }

 private:
  /// A word has the bits of its key's height from `shift` up, or as many as it has room for.
  int64_t word(int64_t key, int shift, int64_t position) const {
    const auto digit = static_cast<int64_t>(survey_.height_of(key) >> shift << position_bits_);
    return (digit & std::numeric_limits<int64_t>::max()) | position;
  }

  int shift_below(int shift) const {
    return std::max(0, shift - (std::numeric_limits<int64_t>::digits - position_bits_));
  }

  bool is_exact(int shift) const { return shift <= std::countr_zero(survey_.set_bits); }
  bool tie(int64_t a, int64_t b) const { return (a ^ b) <= position_mask_; }

  void read_line(Words words, Cursor line) {
    line_ = line;
    for_each_piece(std::ssize(words), workers_, [&](int64_t first, int64_t count) {
      surveys_[first / piece_length] =
          reader_.many(words.subspan(first, count), {line.at(first), line.stride});
    });
    survey_ = {};
    for (const Survey& part : surveys_) survey_.add(part);
  }

  /// Turns keys into words, and returns their shift.
  int make_words(Words words) const {
    const uint64_t height = survey_.height_of(survey_.greatest);
    const int shift = shift_below(static_cast<int>(std::bit_width(height)));
    for_each_piece(std::ssize(words), workers_, [&](int64_t first, int64_t count) {
      int64_t* __restrict const keys = words.data();
      for (int64_t i = first; i < first + count; ++i) keys[i] = word(keys[i], shift, i);
    });
    return shift;
  }

  void list_positions(Words words) const {
    for_each_piece(std::ssize(words), workers_, [&](int64_t first, int64_t count) {
      std::iota(words.data() + first, words.data() + first + count, first);
    });
  }

  void keep_positions(Words words) const {
    for_each_piece(std::ssize(words), workers_, [&](int64_t first, int64_t count) {
      const int64_t mask = position_mask_;
      for (int64_t& word : words.subspan(first, count)) word &= mask;
    });
  }

  /// Sorts words that tie, by the rest of their keys.
  void settle(Words tied, int shift) const {
    shift = shift_below(shift);
    for (int64_t& each : tied) {
      const int64_t position = each & position_mask_;
      each = word(reader_.one(line_.at(position)), shift, position);
    }
    quicksort_.sort(tied);
    if (!is_exact(shift)) settle_ties(tied, shift);
  }

  /// The end of the words that tie with the one at `index`, and follow it.
  int64_t end_of_tie(Words words, int64_t index) const {
    int64_t end = index + 1;
    while (end < std::ssize(words) && tie(words[end], words[index])) ++end;
    return end;
  }

  void settle_ties(Words sorted, int shift) const {
    for (int64_t first = 0; first + 1 < std::ssize(sorted); ++first) {
      if (!tie(sorted[first], sorted[first + 1])) continue;
      const int64_t end = end_of_tie(sorted, first);
      settle(sorted.subspan(first, end - first), shift);
      first = end - 1;
    }
  }

  /// As `settle_ties`, in pieces that are cut between ties.
  void settle_all_ties(Words sorted, int shift) const {
    if (std::ssize(sorted) <= piece_length) return settle_ties(sorted, shift);
    std::vector<Words> pieces;
    for (Words rest = sorted; !rest.empty(); rest = rest.subspan(pieces.back().size())) {
      const int64_t last = rest[std::min(piece_length, std::ssize(rest)) - 1] | position_mask_;
      pieces.emplace_back(rest.begin(), std::ranges::upper_bound(rest, last));
    }
    for_each_task(std::ssize(pieces), workers_,
                  [&](int64_t index) { settle_ties(pieces[index], shift); });
  }

  void settle_ties_at(std::span<const int64_t> ranks, Words words, int shift) const {
    int64_t settled = 0;
    for (const int64_t rank : ranks) {
      if (rank < settled) continue;
      int64_t first = rank;
      while (first > settled && tie(words[first - 1], words[rank])) --first;
      settled = end_of_tie(words, rank);
      settle(words.subspan(first, settled - first), shift);
    }
  }

  KeyReader reader_;
  Quicksort<int64_t> quicksort_;
  int workers_;
  int position_bits_;
  int64_t position_mask_;
  std::vector<Survey> surveys_;  ///< One for each piece of a line.

  // Of the line in hand.
  Cursor line_{};
  Survey survey_;
};

}  // namespace

void argsort(Elements result, Elements array, Ranks ranks) {
  const int64_t length = result.layout.shape.back();
  for_each_run_of_lines(result.layout.shape, [&](int64_t first, int64_t lines, int workers) {
    PositionSorter sorter(array.dtype, length, workers);
    for (int64_t index = first; index < first + lines; ++index) {
      const Words words(reinterpret_cast<int64_t*>(line_of(result, index).place), length);
      sorter.order(words, line_of(array, index), ranks);
    }
  });
}

}  // namespace plait::cpu
