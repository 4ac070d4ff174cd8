#include "learner/entropy/neighbours/backends.h"

#include <algorithm>
#include <cmath>

namespace roam {
namespace {

// Below this, one FAISS call a group would leave most of a GPU idle.
constexpr int64_t kSmallestFaissGpuGroup = 8192;
// Above this, even a GPU's quadratic search has 7e10 pairs to the tree's few million steps.
constexpr int64_t kLargestExhaustiveGroup = 1 << 18;

}  // namespace

// A tree prunes only if it is well deeper than the points have dimensions.
NeighbourBackend ChooseBackend(int64_t count, int dim) {
  return dim <= std::max(3.0, std::log2(count) - 5) ? NeighbourBackend::kKdTree
                                                    : NeighbourBackend::kFaiss;
}

NeighbourBackend ChooseTensorBackend(int64_t count, int dim, bool faiss_gpu) {
  // In few dimensions neighbours lie so close that float32 would leave many answers in doubt.
  if (dim <= 3)
    return count > kLargestExhaustiveGroup ? NeighbourBackend::kKdTree : NeighbourBackend::kTiled;
  return faiss_gpu && count >= kSmallestFaissGpuGroup ? NeighbourBackend::kFaiss
                                                      : NeighbourBackend::kTiled;
}

std::unique_ptr<NeighbourSearch> MakeSearch(NeighbourBackend backend, int64_t count, int dim,
                                            Device device) {
  if (backend == NeighbourBackend::kAuto) {
    backend =
        device.cuda() ? ChooseTensorBackend(count, dim, kHasFaissGpu) : ChooseBackend(count, dim);
  }
  if (backend == NeighbourBackend::kTiled) return SearchOnDevice(MakeTiledSearch(), device);
  if (backend == NeighbourBackend::kKdTree) return MakeKdTreeSearch();
  if constexpr (kHasFaissGpu) {
    if (device.cuda()) return SearchOnDevice(MakeFaissGpuSearch(), device);
  }
  return MakeFaissSearch();
}

}  // namespace roam
