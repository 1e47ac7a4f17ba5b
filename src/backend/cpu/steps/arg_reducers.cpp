/// `argmin` and `argmax` of real numbers.
#include "backend/cpu/steps/contest.h"
#include "backend/cpu/steps/convert.h"
#include "backend/cpu/steps/vector_steps.h"

namespace plait::cpu {
inline namespace PLAIT_ISA {
namespace {

template <class Fold, class Wide>
struct RealOrder {
  using Key = Wide;
  static constexpr Key worst = identity<Fold, Key>();

  static bool beats(Key a, Key b) { return cpu::beats<Fold>(a, b); }
};

/// The first lane of a mask that is true, or the number of lanes if none is.
template <class M>
int first_true(M mask) {
#if defined(__AVX512F__)
  return std::countr_zero(uint64_t{_mm512_movepi8_mask(__m512i(mask))}) / sizeof(Element<M>);
#elif defined(__AVX2__)
  return std::countr_zero<uint32_t>(_mm256_movemask_epi8(__m256i(mask))) / sizeof(Element<M>);
#elif defined(__x86_64__)
  return std::countr_zero<uint16_t>(_mm_movemask_epi8(__m128i(mask))) / sizeof(Element<M>);
#else
  int lane = 0;
  while (lane < lane_count<M> && mask[lane] == 0) ++lane;
  return lane;
#endif
}

template <class Fold, class T>
struct Steps {
  using V = Lanes<T>;
  using Rows = simd::Mask<V>;
  static constexpr int64_t lanes = lane_count<V>;

  /// As wide as a position, so that the two interleave as vectors.
  using Key = std::conditional_t<std::floating_point<T>, double,
                                 std::conditional_t<std::is_same_v<T, uint64_t>, T, int64_t>>;
  using Best = Contest<RealOrder<Fold, Key>>;
  using State = typename Best::State;

  /// Where `extreme` first occurs in a run that holds it.
  static int64_t find(const std::byte* from, int64_t count, T extreme) {
    const V wanted = simd::splat<V>(extreme);
    for (int64_t index = 0;; index += lanes) {
      const V x = load(from + index * size_of<T>, UpTo{count - index}, wanted);
      const int lane = first_true((x == wanted) | simd::is_nan(x));
      if (lane < lanes) return index + lane;
    }
  }

  [[gnu::flatten]] static void across(const Tile* tiles, int64_t rows, int64_t columns) {
    // Short enough to be in the cache still when it is searched.
    constexpr int64_t longest_run = 4096 / size_of<T>;
    std::byte* state = tiles[0].data;
    const Tile input{tiles[1].data, sizeof(T), tiles[1].pitch};
    const Positions positions(tiles[2]);
    for (int64_t row = 0; row < rows; ++row, state += sizeof(State)) {
      for (int64_t left = 0; left < columns; left += longest_run) {
        const std::byte* run = element(input, row, left);
        const int64_t count = std::min(longest_run, columns - left);
        const T extreme = fold_run<Fold, T>(run, count)[0];
        if (!Best::wins({extreme, positions.at(row, left)}, load<State>(state))) continue;
        Best::offer(state, {extreme, positions.at(row, left + find(run, count, extreme))});
      }
    }
  }

  /// Offers the first `count` lanes of `extremes`, found in `rows`, to an accumulator each.
  static void offer_lanes(std::byte* states, V extremes, Rows rows, int64_t count,
                          const Positions& positions) {
    using Wide = Lanes<int64_t>;
    constexpr int step = lane_count<Wide>;
    const auto widen = []<class To, class X>(To, const X& x, int64_t lane) {
      const auto* bytes = reinterpret_cast<const std::byte*>(&x);
      return convert<To>(load<Vector<Element<X>, step>>(bytes + lane * size_of<Element<X>>));
    };
    for (int64_t lane = 0; lane < count; lane += step, states += step * sizeof(State)) {
      const auto key = widen(Key(), extremes, lane);
      const Wide position = widen(int64_t(), rows, lane) * positions.pitch +
                            lane_numbers<Wide>() * positions.stride + positions.at(0, lane);
      const auto [bits, held] = simd::unzip(load_pair(states, 2 * (count - lane), Wide{}));
      const auto holder = Lanes<Key>(bits);
      const auto wins = beats<Fold>(key, holder) | ((position < held) & ~beats<Fold>(holder, key));
      store_pair(states, simd::zip<Wide>({wins ? Wide(key) : bits, wins ? position : held}),
                 2 * (count - lane));
    }
  }

  [[gnu::flatten]] static void down(const Tile* tiles, int64_t rows, int64_t columns) {
    // Row numbers must fit the narrowest lanes.
    constexpr int64_t rows_per_block = 64;
    std::byte* const states = tiles[0].data;
    const Tile input{tiles[1].data, sizeof(T), tiles[1].pitch};
    const Positions positions(tiles[2]);
    for (int64_t top = 0; top < rows; top += rows_per_block) {
      const int64_t bottom = std::min(top + rows_per_block, rows);
      for (int64_t column = 0; column < columns; column += lanes) {
        const UpTo extent{std::min(lanes, columns - column)};
        V extremes = identities<Fold, V>();
        Rows found{};
        Rows current{};
        for (int64_t row = top; row < bottom; ++row, current += 1) {
          const V x = load(element(input, row, column), extent, V{});
          found = beats<Fold>(x, extremes) ? current : found;
          extremes = Fold::apply(x, extremes);
        }
        Positions corner = positions;
        corner.first = positions.at(top, column);
        offer_lanes(states + column * sizeof(State), extremes, found, extent.count, corner);
      }
    }
  }
};

template <class Fold, class... Types>
void add_for_types(StepTable& table, const Op& op) {
  ((table.reducer(op, dtype_of<Types>) =
        Steps<Fold, Types>::Best::reducer(Steps<Fold, Types>::across, Steps<Fold, Types>::down)),
   ...);
}

template <class Fold>
void add_for_reals(StepTable& table, const Op& op) {
  add_for_types<Fold, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t,
                float, double>(table, op);
  table.reducer(op, DType::boolean) = table.reducer(op, DType::uint8);
}

}  // namespace

void add_arg_reducers(StepTable& table) {
  add_for_reals<ops::Minimum>(table, op_named("argmin"));
  add_for_reals<ops::Maximum>(table, op_named("argmax"));
}

}  // namespace PLAIT_ISA
}  // namespace plait::cpu
