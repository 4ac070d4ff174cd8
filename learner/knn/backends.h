#pragma once

#include <cstdint>
#include <memory>

#include "core/base/config/run_config.h"
#include "learner/knn/search.h"

namespace roam {

// nanoflann's k-d tree: n log n in few dimensions, and hopeless in many.
std::unique_ptr<NeighbourSearch> MakeKdTreeSearch();

// FAISS's exhaustive search: quadratic, but at the speed of a matrix product.
std::unique_ptr<NeighbourSearch> MakeFaissSearch();

// What `auto` stands for. A fixed rule on the shape, never a timing, so that runs repeat.
NeighbourBackend ChooseBackend(int64_t count, int dim);

std::unique_ptr<NeighbourSearch> MakeSearch(NeighbourBackend backend, int64_t count, int dim);

}  // namespace roam
