#pragma once

#include <cstdint>
#include <memory>

#include "core/base/run/run_config.h"
#include "learner/entropy/neighbours/search.h"
#include "learner/entropy/neighbours/tensor_search.h"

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

// Whether conda-forge's build has code for this compute capability. Without, it aborts the process.
constexpr bool FaissGpuHasKernels(int major, int minor) {
  return major > 7 || (major == 7 && minor >= 2) || (major == 6 && minor == 2) ||
         (major == 5 && minor == 3);
}

// What `auto` stands for, with groups of `count` points. These are fixed rules on the shape, never
// timings, so that runs repeat.
NeighbourBackend ChooseBackend(int64_t count, int dim);
NeighbourBackend ChooseTensorBackend(int64_t count, int dim, bool faiss_gpu);

// The k-d tree runs on the host whatever the device, and so does FAISS unless FAISS GPU can.
std::unique_ptr<NeighbourSearch> MakeSearch(NeighbourBackend backend, int64_t count, int dim,
                                            Device device = {});

}  // namespace roam
