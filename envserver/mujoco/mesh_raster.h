#pragma once

#include <functional>
#include <span>
#include <vector>

#include "envserver/mujoco/engine.h"
#include "envserver/mujoco/vector.h"

namespace roam {

// Where a point lies in a square picture, whose pixels have their centres at whole numbers.
struct Projected {
  double column = 0;
  double row = 0;
  // Must vary linearly across the picture of a plane. What is not above 0 is not drawn.
  double nearness = 0;
};

// The nearest face of some mesh geoms at each pixel. A real robot has many more faces than a
// picture has pixels on it, and visiting each once is far faster than searching them for each ray.
class MeshRaster {
 public:
  struct Hit {
    double nearness = 0;
    int geom = -1;  // -1 for none.
    int face = 0;
  };

  MeshRaster(const mjModel& model, const mjData& data, std::span<const int> geoms, int size,
             const std::function<Projected(const Vector&)>& project);

  const Hit& operator[](int pixel) const { return hits_[pixel]; }
  // Whether a face lies nearer than that point.
  bool Hides(const Projected& point) const;

 private:
  void Draw(const Projected& a, const Projected& b, const Projected& c, int geom, int face);

  int size_;
  std::vector<Hit> hits_;
};

// Of unit length, in the world's frame.
Vector NormalOf(const mjModel& model, const mjData& data, const MeshRaster::Hit& hit);

}  // namespace roam
