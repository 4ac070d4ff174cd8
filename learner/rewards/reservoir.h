#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "core/base/formats/safetensors.h"
#include "core/base/random.h"
#include "learner/knn/search.h"

namespace roam {

// A uniform sample, of bounded size, of all the states that it has been given.
class Reservoir {
 public:
  Reservoir(int dim, int capacity) : dim_(dim), capacity_(capacity) {}

  void Add(Points states, Rng& rng);
  void Clear();
  Points points() const { return {.values = values_, .dim = dim_}; }

  void Save(TensorFile& file) const;
  absl::Status Restore(const TensorFile& saved);

 private:
  int dim_;
  int64_t capacity_;
  int64_t seen_ = 0;
  Floats values_;
};

}  // namespace roam
