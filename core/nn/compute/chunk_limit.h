#pragma once

#include <algorithm>
#include <cstdint>

#include <c10/util/Exception.h>

namespace roam {

// The most elements that one temporary tensor may have.
class ChunkLimit {
 public:
  static constexpr int64_t kForGpu = int64_t{1} << 28;
  static constexpr int64_t kForCpu = int64_t{1} << 22;

  explicit ChunkLimit(int64_t elements) : elements_(elements) {}

  // Of a chunk, if each costs `cost` elements.
  int64_t Items(int64_t cost) const { return std::max<int64_t>(1, elements_ / cost); }

  // Calls visit(first, count) over `total` such items.
  template <typename Visit>
  void ForChunks(int64_t total, int64_t cost, const Visit& visit) const {
    const int64_t size = Items(cost);
    for (int64_t first = 0; first < total; first += size)
      visit(first, std::min(size, total - first));
  }

  // Calls `work`, which must be safe to repeat. If the device runs out of memory, lowers the limit
  // for good and calls it again, until smaller chunks cannot help.
  template <typename Work>
  auto Fitting(const Work& work) {
    while (true) {
      try {
        return work();
      } catch (const c10::OutOfMemoryError&) {
        if (elements_ <= kSmallest) throw;
        elements_ /= 4;
      }
    }
  }

 private:
  static constexpr int64_t kSmallest = 1 << 10;

  int64_t elements_;
};

}  // namespace roam
