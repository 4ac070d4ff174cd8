#include "envserver/mujoco/mesh_raster.h"

#include <algorithm>
#include <cmath>

namespace roam {
namespace {

Vector VertexOf(const mjModel& model, const mjData& data, int64_t geom, int64_t vertex) {
  const float* local = model.mesh_vert + 3 * (model.mesh_vertadr[model.geom_dataid[geom]] + vertex);
  const auto turned = [&](int64_t axis) {
    return Vector::At(data.geom_xmat, 3 * geom + axis).Dot({{local[0], local[1], local[2]}});
  };
  return Vector::At(data.geom_xpos, geom) + Vector{{turned(0), turned(1), turned(2)}};
}

const int* CornersOf(const mjModel& model, int geom, int64_t face) {
  return model.mesh_face + 3 * (model.mesh_faceadr[model.geom_dataid[geom]] + face);
}

// Twice that of the triangle, with a sign.
double AreaBetween(const Projected& a, const Projected& b, const Projected& c) {
  return (b.column - a.column) * (c.row - a.row) - (b.row - a.row) * (c.column - a.column);
}

}  // namespace

MeshRaster::MeshRaster(const mjModel& model, const mjData& data, std::span<const int> geoms,
                       int size, const std::function<Projected(const Vector&)>& project)
    : size_(size), hits_(static_cast<size_t>(size) * size) {
  std::vector<Projected> vertices;
  for (const int geom : geoms) {
    const int mesh = model.geom_dataid[geom];
    vertices.resize(model.mesh_vertnum[mesh]);
    for (int i = 0; i < std::ssize(vertices); ++i)
      vertices[i] = project(VertexOf(model, data, geom, i));
    for (int face = 0; face < model.mesh_facenum[mesh]; ++face) {
      const int* corners = CornersOf(model, geom, face);
      Draw(vertices[corners[0]], vertices[corners[1]], vertices[corners[2]], geom, face);
    }
  }
}

void MeshRaster::Draw(const Projected& a, const Projected& b, const Projected& c, int geom,
                      int face) {
  const auto [left, right] = std::minmax({a.column, b.column, c.column});
  const auto [top, bottom] = std::minmax({a.row, b.row, c.row});
  const double area = AreaBetween(a, b, c);
  if (std::min({a.nearness, b.nearness, c.nearness}) <= 0 || !std::isnormal(area)) return;
  const auto first = [&](double edge) {
    return static_cast<int>(std::ceil(std::clamp<double>(edge, 0, size_)));
  };
  const auto last = [&](double edge) {
    return static_cast<int>(std::floor(std::clamp<double>(edge, -1, size_ - 1)));
  };
  for (int row = first(top); row <= last(bottom); ++row) {
    for (int column = first(left); column <= last(right); ++column) {
      const Projected pixel{.column = static_cast<double>(column), .row = static_cast<double>(row)};
      const double of_a = AreaBetween(pixel, b, c) / area;
      const double of_b = AreaBetween(pixel, c, a) / area;
      const double of_c = AreaBetween(pixel, a, b) / area;
      if (std::min({of_a, of_b, of_c}) < 0) continue;
      const double nearness = of_a * a.nearness + of_b * b.nearness + of_c * c.nearness;
      Hit& hit = hits_[row * size_ + column];
      if (nearness > hit.nearness) hit = {.nearness = nearness, .geom = geom, .face = face};
    }
  }
}

bool MeshRaster::Hides(const Projected& point) const {
  const int64_t column = std::llround(point.column);
  const int64_t row = std::llround(point.row);
  if (std::min(column, row) < 0 || std::max(column, row) >= size_) return false;
  const Hit& hit = hits_[row * size_ + column];
  return hit.geom >= 0 && hit.nearness > point.nearness;
}

Vector NormalOf(const mjModel& model, const mjData& data, const MeshRaster::Hit& hit) {
  const auto corner = [&](int i) {
    return VertexOf(model, data, hit.geom, CornersOf(model, hit.geom, hit.face)[i]);
  };
  return (corner(1) - corner(0)).Cross(corner(2) - corner(0)).Unit();
}

}  // namespace roam
