#pragma once

#include <cstdint>
#include <memory>

#include "core/base/config/run_config.h"
#include "learner/knn/search.h"
#include "learner/tensor/tensor_search.h"

namespace roam {

// nanoflann's k-d tree: n log n in few dimensions, and hopeless in many.
std::unique_ptr<NeighbourSearch> MakeKdTreeSearch();

// FAISS's exhaustive search: quadratic, but at the speed of a matrix product.
std::unique_ptr<NeighbourSearch> MakeFaissSearch();

// Whether this build has FAISS GPU.
#ifdef ROAM_FAISS_GPU
inline constexpr bool kHasFaissGpu = true;
#else
inline constexpr bool kHasFaissGpu = false;
#endif

// What `auto` stands for, with groups of `count` points. These are fixed rules on the shape, never
// timings, so that runs repeat.
NeighbourBackend ChooseBackend(int64_t count, int dim);
NeighbourBackend ChooseTensorBackend(int64_t count, int dim, bool faiss_gpu);

std::unique_ptr<NeighbourSearch> MakeSearch(NeighbourBackend backend, int64_t count, int dim);

// The k-d tree runs on the host, and so does FAISS unless FAISS GPU can. `pool` must outlive it.
std::unique_ptr<TensorSearch> MakeTensorSearch(NeighbourBackend backend, int64_t count, int dim,
                                               Device device, ThreadPool& pool);

}  // namespace roam
