#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include <c10/util/Exception.h>

namespace roam {

// The most elements that one temporary tensor may have. It starts from a fixed number, never from
// the memory that happens to be free, because chunking affects rounding.
class ChunkLimit {
 public:
  static constexpr int64_t kForGpu = int64_t{1} << 28;
  static constexpr int64_t kForCpu = int64_t{1} << 22;

  explicit ChunkLimit(
      int64_t elements, std::function<void(int64_t)> on_shrink = [](int64_t) {})
      : elements_(elements), on_shrink_(std::move(on_shrink)) {}

  // Calls visit(first, count) over `total` items, each of which costs `cost` elements.
  template <typename Visit>
  void ForChunks(int64_t total, int64_t cost, const Visit& visit) const {
    const int64_t size = std::max<int64_t>(1, elements_ / cost);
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
        on_shrink_(elements_);
      }
    }
  }

 private:
  static constexpr int64_t kSmallest = 1 << 10;

  int64_t elements_;
  std::function<void(int64_t)> on_shrink_;
};

}  // namespace roam
