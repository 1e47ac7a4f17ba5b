/// Functions that join arrays, and that split them.
#include "array/functions/joining.h"

#include "python/bindings.h"
#include "python/calls/definitions.h"

namespace plait::python {
namespace {

using Type = std::optional<DType>;

/// The items of a sequence, which a later conversion of one of them can't change.
nb::tuple items_of(nb::handle sequence) {
  if (PySequence_Check(sequence.ptr()) == 0) {
    throw TypeError("expected a sequence, such as a list or a tuple, not ",
                    repr_of(sequence.type()));
  }
  return nb::steal<nb::tuple>(checked(PySequence_Tuple(sequence.ptr())).release());
}

/// An argument that is a sequence of arrays.
struct Pieces {
  explicit Pieces(nb::handle sequence) {
    const nb::tuple items = items_of(sequence);
    arrays.reserve(items.size());
    for (const nb::handle item : items) {
      arrays.push_back(ArrayArgument(item));
      has_numbers |= is_python_number(item);
    }
  }

  std::vector<Array> arrays;
  bool has_numbers = false;
};

nb::list views_of(nb::handle source, std::vector<Array> views) {
  nb::list result;
  for (Array& view : views) result.append(derived_from(source, wrap(std::move(view))));
  return result;
}

void define_joins(nb::module_& module) {
  define_function(module,
                  "concatenate(arrays, /, axis=0, out=None, *, dtype=None, casting='same_kind')",
                  "The arrays, joined along an axis that they have.",
                  [](const Pieces& pieces, std::optional<int64_t> axis, const Output& out,
                     Type dtype, Casting casting) {
                    if (!axis && pieces.has_numbers)
                      throw NotNative("a join of weakly typed numbers");
                    return out.result_of([&] {
                      return concatenate(pieces.arrays, axis, {out.get(), dtype, casting});
                    });
                  });
  module.attr("concat") = module.attr("concatenate");
  define_function(
      module, "stack(arrays, axis=0, out=None, *, dtype=None, casting='same_kind')",
      "The arrays, joined along a new axis.",
      [](const Pieces& pieces, int64_t axis, const Output& out, Type dtype, Casting casting) {
        return out.result_of(
            [&] { return stack(pieces.arrays, axis, {out.get(), dtype, casting}); });
      });
  define_function(module, "hstack(tup, *, dtype=None, casting='same_kind')",
                  "The arrays, joined along their second axis, or along the first of vectors.",
                  [](const Pieces& pieces, Type dtype, Casting casting) {
                    return hstack(pieces.arrays, {.dtype = dtype, .casting = casting});
                  });
  define_function(module, "vstack(tup, *, dtype=None, casting='same_kind')",
                  "The arrays, joined along their first axis. A vector is a row.",
                  [](const Pieces& pieces, Type dtype, Casting casting) {
                    return vstack(pieces.arrays, {.dtype = dtype, .casting = casting});
                  });
}

template <std::vector<Array> (*in_sections)(const Array&, int64_t, int64_t)>
void define_split(nb::module_& module, std::string_view name, std::string_view doc) {
  define_function(module, concat(name, "(ary, indices_or_sections, axis=0)"), doc,
                  [](nb::handle source, nb::handle where, int64_t axis) -> nb::object {
                    const ArrayArgument array(source);
                    if (PyFloat_Check(where.ptr())) throw NotNative("a float for a count");
                    if (!is_sequence(where)) {
                      return views_of(source, in_sections(array, to_integer(where), axis));
                    }
                    std::vector<int64_t> cuts;
                    for (const nb::handle cut : items_of(where)) cuts.push_back(to_integer(cut));
                    return views_of(source, split_at(array, cuts, axis));
                  });
}

}  // namespace

void define_joining(nb::module_& module) {
  define_joins(module);
  define_split<split>(module, "split", "Views between some positions, or of equal sections.");
  define_split<array_split>(module, "array_split",
                            "Views between some positions, or of nearly equal sections.");
  define_function(module, "unstack(x, /, *, axis=0)", "What lies at each position along an axis.",
                  [](nb::handle source, int64_t axis) -> nb::object {
                    return nb::tuple(views_of(source, unstack(ArrayArgument(source), axis)));
                  });
}

}  // namespace plait::python
