/// These numbers are version 1 of the ABI on 64-bit machines. A change needs a new major version.
#include <gtest/gtest.h>
#include <plait/c_api.h>

#include <cstddef>
#include <vector>

namespace {

using Numbers = std::vector<size_t>;

#define AT(field) offsetof(Structure, field)

/// The offsets of a structure's fields, and then its size.
#define LAYOUT(Type, ...)                           \
  ([] {                                             \
    using Structure = Type;                         \
    return Numbers{__VA_ARGS__, sizeof(Structure)}; \
  }())

TEST(Abi, LayoutsAreFrozen) {
  ASSERT_EQ(plait_abi_version().major, 1);
  EXPECT_EQ(LAYOUT(PlaitValue, AT(kind), AT(flags), AT(size), AT(as)), (Numbers{0, 2, 4, 8, 16}));
  EXPECT_EQ(LAYOUT(PlaitType, AT(index), AT(depth), AT(lineage), AT(parent), AT(key)),
            (Numbers{0, 4, 8, 16, 24, 32}));
  EXPECT_EQ(LAYOUT(PlaitObject, AT(references), AT(type), AT(destroy)), (Numbers{0, 8, 16, 24}));
  EXPECT_EQ(LAYOUT(PlaitError, AT(kind), AT(message), AT(file), AT(line), AT(origin)),
            (Numbers{24, 32, 40, 48, 56, 64}));
  EXPECT_EQ(LAYOUT(PlaitString, AT(data), AT(size)), (Numbers{24, 32, 40}));
  EXPECT_EQ(LAYOUT(PlaitList, AT(items), AT(size)), (Numbers{24, 32, 40}));
  EXPECT_EQ(LAYOUT(PlaitMap, AT(keys), AT(values), AT(size)), (Numbers{24, 32, 40, 48}));
  EXPECT_EQ(LAYOUT(PlaitParameter, AT(name), AT(type), AT(default_value), AT(flags)),
            (Numbers{0, 8, 16, 24, 32}));
  EXPECT_EQ(LAYOUT(PlaitSignature, AT(name), AT(doc), AT(parameters), AT(parameter_count),
                   AT(flags), AT(result_type), AT(file), AT(line)),
            (Numbers{0, 8, 16, 24, 28, 32, 40, 48, 56}));
  EXPECT_EQ(LAYOUT(PlaitFunction, AT(call), AT(call_named), AT(context), AT(signature)),
            (Numbers{24, 32, 40, 48, 104}));
  EXPECT_EQ(LAYOUT(PlaitMember, AT(name), AT(kind), AT(function), AT(setter)),
            (Numbers{0, 8, 16, 24, 32}));
  EXPECT_EQ(LAYOUT(PlaitArrayInfo, AT(dtype), AT(device), AT(ndim), AT(shape), AT(strides)),
            (Numbers{0, 4, 12, 16, 24, 32}));
  EXPECT_EQ(LAYOUT(PlaitArray, AT(flags), AT(elements)), (Numbers{24, 32, 40}));
  EXPECT_EQ(LAYOUT(PlaitModule, AT(version.major), AT(version.minor), AT(initialize)),
            (Numbers{0, 4, 8, 16}));
}

TEST(Abi, ConstantsAreFrozen) {
  EXPECT_EQ((Numbers{PLAIT_NONE, PLAIT_BOOL, PLAIT_INT, PLAIT_UINT, PLAIT_FLOAT, PLAIT_POINTER,
                     PLAIT_DTYPE, PLAIT_DEVICE, PLAIT_STRING_VIEW, PLAIT_BYTES_VIEW, PLAIT_OBJECT}),
            (Numbers{0, 1, 2, 3, 4, 5, 6, 7, 32, 33, 64}));
  EXPECT_EQ((Numbers{PLAIT_TYPE_OBJECT, PLAIT_TYPE_STRING, PLAIT_TYPE_BYTES, PLAIT_TYPE_LIST,
                     PLAIT_TYPE_TUPLE, PLAIT_TYPE_MAP, PLAIT_TYPE_FUNCTION, PLAIT_TYPE_ERROR,
                     PLAIT_TYPE_ARRAY, PLAIT_TYPE_OPAQUE, PLAIT_FIRST_REGISTERED_TYPE}),
            (Numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 64}));
  EXPECT_EQ((Numbers{PLAIT_FIELD, PLAIT_READ_ONLY_FIELD, PLAIT_PROPERTY, PLAIT_METHOD,
                     PLAIT_STATIC_METHOD}),
            (Numbers{0, 1, 2, 3, 4}));
  EXPECT_EQ((Numbers{PLAIT_MOVED, PLAIT_TAKES_MOVED, PLAIT_RELEASES_LOCK, PLAIT_HOLDS_LOCK,
                     PLAIT_WRITABLE, PLAIT_WANTS_ELEMENTS, -PLAIT_VARIADIC}),
            (Numbers{1, 1, 2, 4, 1, 1, 1}));
}

}  // namespace
