#include "bench/neighbour_baselines.h"

#include <vector>

#include <faiss/IndexFlat.h>
#include <nanoflann.hpp>

#include "core/nn/compute/threading.h"

namespace roam {
namespace {

template <int kDim>
struct Rowwise {
  Points points;

  size_t kdtree_get_point_count() const { return points.count(); }
  float kdtree_get_pt(size_t index, size_t axis) const {
    return points.values[index * (kDim > 0 ? kDim : points.dim) + axis];
  }
  template <typename Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
};

template <int kDim>
double SearchTree(Points points, int k) {
  const Rowwise<kDim> data{points};
  const nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, Rowwise<kDim>>,
                                            Rowwise<kDim>, kDim>
      tree(points.dim, data);
  std::vector<uint32_t> ids(points.count() * (k + 1));
  std::vector<float> distances(k + 1);
  double sum = 0;
  for (int64_t i = 0; i < points.count(); ++i) {
    tree.knnSearch(points[i].data(), k + 1, &ids[i * (k + 1)], distances.data());
    sum += distances[k];
  }
  return sum;
}

}  // namespace

double SearchWithFaissFlat(Points points, int k) {
  ComputeOnThisThreadOnly();
  faiss::IndexFlatL2 index(points.dim);
  index.add(points.count(), points.values.data());
  std::vector<int64_t> ids(points.count() * (k + 1));
  std::vector<float> distances(ids.size());
  index.search(points.count(), points.values.data(), k + 1, distances.data(), ids.data());
  double sum = 0;
  for (int64_t i = 0; i < points.count(); ++i) sum += Rows(distances, k + 1, i).back();
  return sum;
}

double SearchWithNanoflann(Points points, int k) {
  return points.dim == 2 ? SearchTree<2>(points, k) : SearchTree<-1>(points, k);
}

}  // namespace roam
