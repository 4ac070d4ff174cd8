#include "learner/knn/backends.h"

#include <algorithm>
#include <cmath>

namespace roam {

// A tree prunes only if it is deeper than the points have dimensions.
NeighbourBackend ChooseBackend(int64_t count, int dim) {
  return dim <= std::max(3.0, std::log2(count) - 5) ? NeighbourBackend::kKdTree
                                                    : NeighbourBackend::kFaiss;
}

std::unique_ptr<NeighbourSearch> MakeSearch(NeighbourBackend backend, int64_t count, int dim) {
  if (backend == NeighbourBackend::kAuto) backend = ChooseBackend(count, dim);
  return backend == NeighbourBackend::kKdTree ? MakeKdTreeSearch() : MakeFaissSearch();
}

}  // namespace roam
