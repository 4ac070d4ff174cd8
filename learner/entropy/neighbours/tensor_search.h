#pragma once

#include <memory>

#include "core/nn/compute/device.h"
#include "learner/entropy/neighbours/search.h"

namespace at {
class Tensor;
}  // namespace at

namespace roam {

class ChunkLimit;
struct TensorNeighbours;

// NeighbourSearch for many groups of points at once, on the device where they lie. The answer is as
// exact. Calls throw as LibTorch does, and are for one thread at a time.
class TensorSearch {
 public:
  virtual ~TensorSearch() = default;

  // `points` is finite, contiguous float32 [groups, count, dim], and k is below count.
  virtual TensorNeighbours Find(const at::Tensor& points, int k, const ChunkLimit& limit) = 0;
};

// Batched float64 products, tile by tile. TF32 applies to float32 alone, so it cannot touch them.
std::unique_ptr<TensorSearch> MakeTiledSearch();

// FAISS GPU, one group at a time. Beyond its limit on k, the tiled search. Only in the CUDA
// flavour.
std::unique_ptr<TensorSearch> MakeFaissGpuSearch();

// Copies the points to the device and the answer back, all groups at once.
std::unique_ptr<NeighbourSearch> SearchOnDevice(std::unique_ptr<TensorSearch> search,
                                                Device device);

}  // namespace roam
