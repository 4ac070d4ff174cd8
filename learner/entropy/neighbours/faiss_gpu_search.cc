#include <array>
#include <optional>

#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <faiss/gpu/GpuDistance.h>
#include <faiss/gpu/StandardGpuResources.h>
#include <faiss/gpu/utils/DeviceUtils.h>
#include <faiss/impl/FaissException.h>

#include "absl/strings/match.h"
#include "learner/entropy/neighbours/backends.h"
#include "learner/entropy/neighbours/exact_neighbours.h"
#include "learner/entropy/neighbours/tensor_search.h"

namespace roam {
namespace {

// The most neighbours that FAISS's selection kernels return.
constexpr int64_t kMaxCandidates = 2048;

bool HasKernels(at::Device device) {
  const cudaDeviceProp& card = faiss::gpu::getDeviceProperties(device.index());
  return FaissGpuHasKernels(card.major, card.minor);
}

// FAISS has a cuBLAS handle of its own, whose math mode does not allow TF32.
class FaissGpuSearch final : public TensorSearch {
 public:
  // Pinned memory serves only data on the host. The scratch space on the device stays: without it
  // every call would allocate, and so wait.
  FaissGpuSearch() { resources_.emplace().setPinnedMemory(0); }

  TensorNeighbours Find(const at::Tensor& points, int k, const ChunkLimit& limit) override {
    if (!resources_ || CandidatesFor(k) > kMaxCandidates || !HasKernels(points.device())) {
      return MakeTiledSearch()->Find(points, k, limit);
    }
    const c10::DeviceGuard on_device(points.device());
    try {
      // On LibTorch's stream, FAISS needs no waiting before or after.
      resources_->setDefaultStream(points.device().index(),
                                   c10::cuda::getCurrentCUDAStream().stream());
      const auto propose = [this](const at::Tensor& queries, const at::Tensor& all,
                                  int64_t wanted) {
        return Propose(queries.to(at::kFloat).contiguous(), all.to(at::kFloat).contiguous(),
                       wanted);
      };
      return ExactNeighbours(
          points, k, {.propose = propose, .unit_roundoff = 0x1p-24, .holds_all_distances = false},
          limit);
    } catch (const faiss::FaissException& error) {
      if (!absl::StrContains(error.msg, "out of memory")) throw;
    }
    // FAISS picks its own tile size, so only the other search can use smaller chunks. It also
    // counts a device as set up before it allocates, so these resources would crash the next call.
    resources_.reset();
    return MakeTiledSearch()->Find(points, k, limit);
  }

 private:
  Candidates Propose(const at::Tensor& queries, const at::Tensor& points, int64_t wanted) {
    const std::array<int64_t, 3> shape = {queries.size(0), queries.size(1), wanted};
    Candidates candidates{.ids = at::empty(shape, points.options().dtype(at::kLong)),
                          .estimates = at::empty(shape, points.options())};
    for (int64_t group = 0; group < points.size(0); ++group) {
      faiss::gpu::GpuDistanceParams call;
      call.metric = faiss::METRIC_L2;
      call.device = static_cast<uint8_t>(points.device().index());
      call.k = static_cast<int>(wanted);
      call.dims = static_cast<int>(points.size(2));
      call.vectors = points[group].const_data_ptr<float>();
      call.numVectors = points.size(1);
      call.queries = queries[group].const_data_ptr<float>();
      call.numQueries = queries.size(1);
      call.outDistances = candidates.estimates[group].data_ptr<float>();
      call.outIndicesType = faiss::gpu::IndicesDataType::I64;
      call.outIndices = candidates.ids[group].data_ptr<int64_t>();
      faiss::gpu::bfKnn(&*resources_, call);
    }
    return candidates;
  }

  std::optional<faiss::gpu::StandardGpuResources> resources_;
};

}  // namespace

std::unique_ptr<TensorSearch> MakeFaissGpuSearch() { return std::make_unique<FaissGpuSearch>(); }

}  // namespace roam
