#include "io/safetensors.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <random>
#include <string>

#include "array/creation.h"
#include "base/error.h"

namespace plait::io {
namespace {

constexpr std::string_view sample_header =
    R"({"__metadata__":{"k":"v"},"b":{"dtype":"BF16","shape":[3],"data_offsets":[48,54]},)"
    R"("w":{"dtype":"F64","shape":[2,3],"data_offsets":[0,48],"extra":[{"a":null}]},)"
    R"("\u00e9":{"dtype":"U8","shape":[0,5],"data_offsets":[54,54]}})";
constexpr int64_t sample_data_bytes = 54;

/// Inserts, deletes or repeats a little of the text, mostly in ways that JSON might allow.
std::string mutated(std::string text, std::mt19937& random) {
  constexpr std::array<std::string_view, 14> pieces{
      "0", "9",  "-", ",",  "[",    "]",   "{",
      "}", "\"", ":", "\\", "\xff", "1e9", "9223372036854775807"};
  const size_t at = random() % text.size();
  switch (random() % 3) {
    case 0: return text.insert(at, pieces[random() % pieces.size()]);
    case 1: return text.erase(at, 1 + random() % 4);
    default: return text.insert(at, text.substr(random() % text.size(), random() % 40));
  }
}

TEST(SafetensorsHeader, MutantsAreRefusedOrCoverTheDataExactly) {
  std::mt19937 random(0);
  int accepted = 0;
  for (int round = 0; round < 10'000; ++round) {
    std::string text = mutated(std::string(sample_header), random);
    if (round % 2 == 0) text = mutated(text, random);
    Header header;
    try {
      header = parse_header(text, sample_data_bytes);
    } catch (const ValueError&) {
      continue;
    }
    ++accepted;
    std::vector<int> owners(sample_data_bytes);
    for (const HeaderEntry& entry : header.entries) {
      ASSERT_EQ(entry.place.size(), element_count(entry.shape) * entry.type.bytes) << text;
      for (int64_t at = entry.place.begin; at < entry.place.end; ++at) ++owners.at(at);
    }
    ASSERT_EQ(owners, std::vector<int>(sample_data_bytes, 1)) << text;
  }
  EXPECT_GT(accepted, 100);
}

TEST(SafetensorsHeader, WhatCouldNotBeReadIsNotWritten) {
  const HeaderEntry entry{"a", stored_bfloat16, {2}, {}};
  Header twins{{entry, entry}, {}};
  EXPECT_THROW(lay_out(twins), ValueError);
  Header not_text{{entry}, {{"key", "\xff"}}};
  EXPECT_THROW(lay_out(not_text), ValueError);
}

TEST(Safetensors, ArraysComeBackWithTheTypeThatTheyWereStoredAs) {
  const Path path = Path(testing::TempDir()) / concat("plait-", ::getpid(), ".safetensors");
  save_safetensors(path, {{{"narrow", eye(2, 3, 1, DType::float64), stored_bfloat16},
                           {"empty", zeros({0, 2}, DType::int8)}},
                          {{"key", "value"}}});
  const Safetensors loaded = load_safetensors(path);
  std::filesystem::remove(path);

  ASSERT_EQ(loaded.arrays.size(), 2U);
  const NamedArray& narrow = loaded.arrays[0];
  EXPECT_EQ(narrow.stored_as, stored_bfloat16);
  ASSERT_EQ(narrow.array.dtype(), DType::float32);
  const auto* elements = reinterpret_cast<const float*>(narrow.array.data());
  EXPECT_EQ(std::vector(elements, elements + 6), (std::vector<float>{0, 1, 0, 0, 0, 1}));
  EXPECT_EQ(loaded.arrays[1].array.shape(), (Dims{0, 2}));
  EXPECT_EQ(loaded.metadata, (Metadata{{"key", "value"}}));
  EXPECT_THROW(load_safetensors(path), std::filesystem::filesystem_error);
}

}  // namespace
}  // namespace plait::io
