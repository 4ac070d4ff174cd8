#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include <mujoco/mujoco.h>

namespace roam {

// A point or a direction in space.
struct Vector {
  std::array<mjtNum, 3> xyz = {};

  static Vector At(const mjtNum* rows, int64_t row) {
    return {{rows[3 * row], rows[3 * row + 1], rows[3 * row + 2]}};
  }
  Vector operator+(const Vector& b) const {
    return {{xyz[0] + b.xyz[0], xyz[1] + b.xyz[1], xyz[2] + b.xyz[2]}};
  }
  Vector operator*(double factor) const {
    return {{xyz[0] * factor, xyz[1] * factor, xyz[2] * factor}};
  }
  Vector operator-(const Vector& b) const { return *this + b * -1; }
  double Dot(const Vector& b) const {
    return xyz[0] * b.xyz[0] + xyz[1] * b.xyz[1] + xyz[2] * b.xyz[2];
  }
  Vector Cross(const Vector& b) const {
    Vector product;
    mju_cross(product.xyz.data(), xyz.data(), b.xyz.data());
    return product;
  }
  double Length() const { return std::sqrt(Dot(*this)); }
  Vector Unit() const { return *this * (1 / Length()); }
};

}  // namespace roam
