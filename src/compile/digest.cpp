#include "compile/digest.h"

#include <array>
#include <bit>
#include <cstdint>

#include "base/text.h"

namespace plait::compile {
namespace {

using HashState = std::array<uint32_t, 8>;
using std::rotr;

constexpr size_t block_size = 64;
constexpr size_t rounds = 64;
constexpr std::string_view digits = "0123456789abcdef";

/// The fractions of the square roots, and of the cube roots, of the first primes (FIPS 180-4).
constexpr HashState initial_state{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                  0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
constexpr std::array<uint32_t, rounds> round_constants{
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

std::array<uint32_t, rounds> schedule_of(std::string_view block) {
  std::array<uint32_t, rounds> words{};
  for (size_t i = 0; i < block_size; ++i) {
    words[i / 4] = words[i / 4] << 8 | static_cast<uint8_t>(block[i]);
  }
  for (size_t i = block_size / 4; i < rounds; ++i) {
    const uint32_t far = words[i - 15];
    const uint32_t near = words[i - 2];
    words[i] = words[i - 16] + (rotr(far, 7) ^ rotr(far, 18) ^ far >> 3) + words[i - 7] +
               (rotr(near, 17) ^ rotr(near, 19) ^ near >> 10);
  }
  return words;
}

void absorb_block(HashState& state, std::string_view block) {
  const auto words = schedule_of(block);
  HashState mixed = state;
  for (size_t i = 0; i < rounds; ++i) {
    const auto [a, b, c, d, e, f, g, h] = mixed;
    const uint32_t choice = (e & f) ^ (~e & g);
    const uint32_t majority = (a & b) ^ (a & c) ^ (b & c);
    const uint32_t first =
        h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + choice + round_constants[i] + words[i];
    const uint32_t second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + majority;
    mixed = {first + second, a, b, c, d + first, e, f, g};
  }
  for (size_t i = 0; i < state.size(); ++i) state[i] += mixed[i];
}

/// Returns what is left after the last whole block.
std::string_view absorb(HashState& state, std::string_view bytes) {
  for (; bytes.size() >= block_size; bytes.remove_prefix(block_size)) absorb_block(state, bytes);
  return bytes;
}

std::string padded(std::string_view rest, uint64_t total_bits) {
  std::string blocks = concat(rest, "\x80");
  while ((blocks.size() + sizeof total_bits) % block_size != 0) blocks += '\0';
  for (int shift = 56; shift >= 0; shift -= 8) blocks += static_cast<char>(total_bits >> shift);
  return blocks;
}

}  // namespace

std::string digest_of(std::string_view bytes) {
  HashState state = initial_state;
  const std::string_view rest = absorb(state, bytes);
  absorb(state, padded(rest, uint64_t{8} * bytes.size()));

  std::string text;
  for (const uint32_t word : state) {
    for (int shift = 28; shift >= 0; shift -= 4) text += digits[word >> shift & 15];
  }
  return text;
}

std::string digest_of_list(std::span<const std::string> items) {
  std::string joined;
  for (const std::string& item : items) joined += concat(item.size(), ":", item);
  return digest_of(joined);
}

bool is_digest(std::string_view text) {
  return text.size() == digest_length && text.find_first_not_of(digits) == std::string_view::npos;
}

}  // namespace plait::compile
