/// A plug-in with a class of its own. There is no binding code: the same library serves Python, C
/// and C++.
///
///     flags=$(python -m plait config --cflags --ldflags)
///     c++ -std=c++20 -O2 -shared -fPIC plugin.cpp -o libplugin.so $flags
///     python plugin.py ./libplugin.so
#include <plait/plait.h>

#include <cstdint>
#include <tuple>
#include <vector>

namespace {

/// Counts values in equal bins between two bounds.
class Histogram : public plait::Derive<Histogram, "demo.Histogram"> {
 public:
  Histogram(double low, double high, uint16_t bins) : low(low), high(high), counts(bins) {
    if (!(low < high) || bins == 0) throw plait::ValueError("a histogram needs room for a bin");
  }

  /// Returns how many of the values were within the bounds.
  int64_t add(const plait::Elements<const double>& values) {
    int64_t counted = 0;
    for (const double value : values) {
      const double place = (value - low) / (high - low) * static_cast<double>(counts.size());
      if (!(place >= 0 && place < static_cast<double>(counts.size()))) continue;
      ++counts[static_cast<size_t>(place)];
      ++counted;
    }
    return counted;
  }

  void for_each_bin(const plait::TypedFunction<void(double, int64_t)>& visit) const {
    const double width = (high - low) / static_cast<double>(counts.size());
    for (size_t bin = 0; bin < counts.size(); ++bin) {
      visit(low + width * static_cast<double>(bin), counts[bin]);
    }
  }

  size_t bins() const { return counts.size(); }

  const double low;
  const double high;
  std::vector<int64_t> counts;
};

plait::Ref<Histogram> merge(const Histogram& a, const Histogram& b) {
  if (a.low != b.low || a.high != b.high || a.bins() != b.bins()) {
    throw plait::ValueError("the histograms have different bins");
  }
  plait::Ref<Histogram> merged = plait::make_object<Histogram>(a);
  for (size_t bin = 0; bin < b.bins(); ++bin) merged->counts[bin] += b.counts[bin];
  return merged;
}

using State = std::tuple<double, double, std::vector<int64_t>>;

State save(const Histogram& histogram) { return {histogram.low, histogram.high, histogram.counts}; }

plait::Ref<Histogram> restore(const State& state) {
  const auto& [low, high, counts] = state;
  plait::Ref<Histogram> histogram = plait::make_object<Histogram>(low, high, 1);
  histogram->counts = counts;
  return histogram;
}

}  // namespace

PLAIT_MODULE(module) {
  plait::Class<Histogram>()
      .constructor<double, double, uint16_t>({.parameters = {"low", "high", {"bins", 10}}})
      .field("low", &Histogram::low)
      .field("high", &Histogram::high)
      .read_only("counts", &Histogram::counts, "How many values each bin has.")
      .property("bins", &Histogram::bins)
      .method("add", &Histogram::add, {.parameters = {"values"}})
      .method("for_each_bin", &Histogram::for_each_bin, {.parameters = {"visit"}})
      .pickle(save, restore);
  module.def("merge", merge, {.parameters = {"a", "b"}, .doc = "A histogram of both samples."});
}
