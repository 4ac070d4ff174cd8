#include "learner/entropy/neighbours/growing_index.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include <faiss/Clustering.h>
#include <faiss/IndexFlat.h>
#include <faiss/IndexIVFFlat.h>

#include "core/base/status.h"
#include "core/nn/compute/threading.h"

namespace roam {
namespace {

// BLAS may round a row by its place in the matrix, so a point is always filed from the same place.
constexpr int64_t kFilingBlock = 256;

}  // namespace

struct GrowingIndex::Lists {
  // The centres come from the first `trained` points.
  Lists(int dim, int64_t trained, const float* points)
      : trained(trained),
        centres(dim),
        index(&centres, dim,
              trained < kFilingBlock ? 1 : static_cast<size_t>(4 * std::sqrt(trained))) {
    index.cp.niter = 5;
    index.cp.min_points_per_centroid = 1;
    index.cp.max_points_per_centroid = 16;
    index.train(trained, points);
    index.nprobe = std::min<size_t>(index.nlist, std::clamp(2 * dim, 4, 16));
  }

  int64_t trained;
  faiss::IndexFlatL2 centres;
  faiss::IndexIVFFlat index;
};

GrowingIndex::GrowingIndex(int dim) : dim_(dim) {}
GrowingIndex::GrowingIndex(GrowingIndex&&) noexcept = default;
GrowingIndex& GrowingIndex::operator=(GrowingIndex&&) noexcept = default;
GrowingIndex::~GrowingIndex() = default;

Floats GrowingIndex::Centred(std::span<const float> points) const {
  Floats centred(points.size());
  for (size_t i = 0; i < points.size(); ++i) centred[i] = points[i] - origin_[i % dim_];
  return centred;
}

void GrowingIndex::Add(std::span<const float> points) {
  if (origin_.empty() && !points.empty()) origin_.assign(points.begin(), points.begin() + dim_);
  std::ranges::copy(Centred(points), std::back_inserter(points_));
}

// The lists are laid out afresh whenever the points have doubled.
absl::Status GrowingIndex::File(ThreadPool& pool) {
  const int64_t count = std::ssize(points_) / dim_;
  const auto trained = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count)));
  if (lists_ == nullptr || lists_->trained != trained) {
    lists_.reset();
    lists_ = std::make_unique<Lists>(dim_, trained, points_.data());
  }
  const int64_t filed = lists_->index.ntotal;
  if (filed == count) return absl::OkStatus();
  const int64_t start = filed / kFilingBlock * kFilingBlock;
  const int64_t blocks = CeilDiv(count - start, kFilingBlock);
  std::vector<int64_t> nearest(blocks * kFilingBlock);
  ROAM_RETURN_IF_ERROR(pool.ForEach(blocks, [&](int64_t block) {
    ComputeOnThisThreadOnly();
    const int64_t first = start + block * kFilingBlock;
    Floats padded(kFilingBlock * dim_);
    std::ranges::copy(Rows(points_, dim_, first, std::min(kFilingBlock, count - first)),
                      padded.begin());
    lists_->centres.assign(kFilingBlock, padded.data(), &nearest[first - start]);
    return absl::OkStatus();
  }));
  lists_->index.add_core(count - filed, &points_[filed * dim_], nullptr, &nearest[filed - start]);
  return absl::OkStatus();
}

absl::StatusOr<Floats> GrowingIndex::Distances(Points queries, int k, ThreadPool& pool) {
  Floats distances(queries.count() * k);
  if (points_.empty()) return distances;
  ComputeOnThisThreadOnly();
  ROAM_RETURN_IF_ERROR(File(pool));
  const faiss::IndexIVFFlat& index = lists_->index;
  const auto probes = static_cast<int64_t>(index.nprobe);
  ROAM_RETURN_IF_ERROR(pool.ForEach(CeilDiv(queries.count(), kFilingBlock), [&](int64_t block) {
    ComputeOnThisThreadOnly();
    const int64_t first = block * kFilingBlock;
    const int64_t count = std::min(kFilingBlock, queries.count() - first);
    const Floats some = Centred(Rows(queries.values, dim_, first, count));
    std::vector<int64_t> lists(count * probes);
    std::vector<float> to_centres(count * probes);
    lists_->centres.search(count, some.data(), probes, to_centres.data(), lists.data());
    std::vector<int64_t> ids(count * k);
    const std::span<float> found = Rows(distances, k, first, count);
    faiss::IndexIVFStats own;  // Or else threads would share FAISS's global ones.
    index.search_preassigned(count, some.data(), k, lists.data(), to_centres.data(), found.data(),
                             ids.data(), /*store_pairs=*/false, nullptr, &own);
    for (size_t i = 0; i < found.size(); ++i) {
      const float before = i % k == 0 ? 0 : found[i - 1];
      found[i] = ids[i] < 0 ? before : std::sqrt(found[i]);
    }
    return absl::OkStatus();
  }));
  return distances;
}

}  // namespace roam
