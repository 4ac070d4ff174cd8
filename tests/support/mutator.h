#pragma once

#include <array>
#include <string>
#include <string_view>

#include "core/base/random.h"

namespace roam {

// Damages valid input a little, so that most of a decoder still runs.
class Mutator {
 public:
  explicit Mutator(uint64_t seed) : rng_(seed) {}

  std::string Mutate(std::string bytes) {
    for (size_t left = 1 + Below(3); left > 0 && !bytes.empty(); --left) MutateOnce(bytes);
    return bytes;
  }

  size_t Below(size_t limit) { return rng_.Bits() % limit; }

 private:
  static constexpr std::array<std::string_view, 20> kWords = {"0",
                                                              "-1",
                                                              "1",
                                                              "7",
                                                              "0.5",
                                                              "1e-320",
                                                              "1e308",
                                                              "65537",
                                                              "2147483647",
                                                              "4294967297",
                                                              "9223372036854775807",
                                                              "nan",
                                                              "null",
                                                              "[]",
                                                              "{}",
                                                              "\"\"",
                                                              "[[1]]",
                                                              "*a",
                                                              "\xff\xff\xff\xff\x07",
                                                              "\xff\xff\xff\x7f"};

  void MutateOnce(std::string& bytes) {
    // Headers come first, and are short.
    const size_t at = Below(Below(2) == 0 ? bytes.size() : std::min<size_t>(bytes.size(), 600));
    const size_t length = 1 + Below(16);
    switch (Below(8)) {
      case 0:
        bytes[at] = static_cast<char>(static_cast<unsigned char>(bytes[at]) ^ (1U << Below(8)));
        break;
      case 1:
        bytes.erase(at, length);
        break;
      case 2:
        bytes.insert(at, bytes.substr(Below(bytes.size()), length));
        break;
      case 3:
        bytes.resize(at);
        break;
      case 4: {
        const std::string_view word = kWords[Below(kWords.size())];
        bytes.replace(at, word.size(), word);
        break;
      }
      case 5: {
        const size_t digit = bytes.find_first_of("0123456789", at);
        if (digit != std::string::npos) bytes[digit] = static_cast<char>('0' + Below(10));
        break;
      }
      default:
        ReplaceNumber(bytes, at);
    }
  }

  void ReplaceNumber(std::string& bytes, size_t from) {
    const size_t first = bytes.find_first_of("0123456789", from);
    if (first == std::string::npos) return;
    bytes.replace(first, bytes.find_first_not_of("0123456789.", first) - first,
                  kWords[Below(kWords.size())]);
  }

  Rng rng_;
};

}  // namespace roam
