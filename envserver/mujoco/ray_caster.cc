#include "envserver/mujoco/ray_caster.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "envserver/mujoco/quantities.h"

namespace roam {
namespace {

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
  double Length() const { return std::sqrt(Dot(*this)); }
};

// Unit vectors. The camera looks along +y, a little towards +x, and 25 degrees down.
constexpr Vector kAhead = {{0.3830, 0.8214, -0.4226}};
constexpr Vector kRight = {{0.9063, -0.4226, 0}};
constexpr Vector kUp = {{0.1786, 0.3830, 0.9063}};
constexpr Vector kToSun = {{0.2673, -0.5345, 0.8018}};
constexpr double kHalfFieldOfView = 0.4;  // Its tangent.

constexpr Vector kSky = {{0.80, 0.87, 0.95}};
constexpr double kAmbientLight = 0.45;
constexpr double kFogRadii = 25;
// MuJoCo's viewer shows the same groups by default.
constexpr std::array<mjtByte, mjNGROUP> kVisibleGroups = {1, 1, 1};

bool Moves(const mjModel& model, int geom) {
  return model.body_weldid[model.geom_bodyid[geom]] != 0;
}

struct Ball {
  Vector centre;
  double radius = 0;
};

// Around the geoms that move.
Ball BallOfRobot(const mjModel& model, const mjData& data) {
  std::vector<int> moving;
  Ball ball;
  for (int geom = 0; geom < model.ngeom; ++geom) {
    if (!Moves(model, geom)) continue;
    moving.push_back(geom);
    ball.centre = ball.centre + Vector::At(data.geom_xpos, geom);
  }
  if (moving.empty())
    return {.centre = Vector::At(model.stat.center, 0), .radius = model.stat.extent};
  ball.centre = ball.centre * (1 / static_cast<double>(moving.size()));
  for (const int geom : moving) {
    ball.radius = std::max(ball.radius, (Vector::At(data.geom_xpos, geom) - ball.centre).Length() +
                                            model.geom_rbound[geom]);
  }
  return ball;
}

class Shader {
 public:
  Shader(const mjModel& model, const mjData& data, const Ball& robot)
      : model_(model), data_(data), robot_(robot) {}

  Vector Shade(int geom, const Vector& point, const Vector& normal, double square_side) const {
    const double sunlight =
        InShadow(point + normal * (1e-4 * robot_.radius)) ? 0 : std::max(0.0, normal.Dot(kToSun));
    // Squares on whatever stands still show how the robot moves.
    const auto square = [&](int axis) {
      return std::llround(point.xyz[axis] / square_side + 0.25);
    };
    const bool ground = !Moves(model_, geom) && normal.xyz[2] > 0.99;
    const double pattern = ground && (square(0) + square(1)) % 2 != 0 ? 0.85 : 1;
    return ColourOf(geom) * (pattern * (kAmbientLight + (1 - kAmbientLight) * sunlight));
  }

 private:
  // Only the robot casts a shadow.
  bool InShadow(const Vector& point) const {
    const Vector to_robot = robot_.centre - point;
    if ((to_robot - kToSun * to_robot.Dot(kToSun)).Length() > robot_.radius) return false;
    int geom = -1;
    mj_ray(&model_, &data_, point.xyz.data(), kToSun.xyz.data(), kVisibleGroups.data(),
           /*flg_static=*/true, -1, &geom, nullptr);
    return geom >= 0 && Moves(model_, geom);
  }

  // As in MuJoCo, a geom's own colour overrides its material's unless it is the default grey.
  Vector ColourOf(int64_t geom) const {
    const float* own = &model_.geom_rgba[4 * geom];
    const int64_t material = model_.geom_matid[geom];
    const bool grey = std::all_of(own, own + 3, [](float channel) { return channel == 0.5F; });
    const float* rgb = material >= 0 && grey ? &model_.mat_rgba[4 * material] : own;
    return {{rgb[0], rgb[1], rgb[2]}};
  }

  const mjModel& model_;
  const mjData& data_;
  Ball robot_;
};

}  // namespace

Framing FrameRobot(const mjModel& model, const Start& start) {
  const Ball at_start = BallOfRobot(model, *PoseAtStart(model, start));
  if (CanTravel(model)) return {.centre = std::nullopt, .radius = 1.7 * at_start.radius};
  return {.centre = at_start.centre.xyz,
          .radius = 1.3 * std::max(at_start.radius, model.stat.extent / 2)};
}

Picture CastRays(const mjModel& model, mjData& data, const Framing& framing, int size) {
  mj_kinematics(&model, &data);
  const Ball robot = BallOfRobot(model, data);
  const Ball subject = {.centre = {framing.centre.value_or(robot.centre.xyz)},
                        .radius = framing.radius};
  const Vector eye = subject.centre - kAhead * (subject.radius / kHalfFieldOfView);

  const int count = size * size;
  std::vector<mjtNum> rays;
  for (int pixel = 0; pixel < count; ++pixel) {
    const auto offset = [&](int place) {
      return kHalfFieldOfView * ((2 * place + 1.0) / size - 1);
    };
    const Vector ray = kAhead + kRight * offset(pixel % size) - kUp * offset(pixel / size);
    rays.insert(rays.end(), ray.xyz.begin(), ray.xyz.end());
  }
  std::vector<int> geoms(count);
  std::vector<mjtNum> depths(count);
  std::vector<mjtNum> normals(rays.size());
  mj_multiRay(&model, &data, eye.xyz.data(), rays.data(), kVisibleGroups.data(),
              /*flg_static=*/true, -1, geoms.data(), depths.data(), normals.data(), count,
              mjMAXVAL);

  const Shader shader(model, data, robot);
  const double square_side = std::exp2(std::floor(std::log2(subject.radius)));
  Picture picture{.width = size, .height = size, .pixels = {}};
  for (int pixel = 0; pixel < count; ++pixel) {
    Vector colour = kSky;
    if (depths[pixel] >= 0) {
      const double clarity =
          std::exp(-std::pow(depths[pixel] / (kFogRadii * subject.radius), 2) * 4);
      const Vector point = eye + Vector::At(rays.data(), pixel) * depths[pixel];
      colour = shader.Shade(geoms[pixel], point, Vector::At(normals.data(), pixel), square_side) *
                   clarity +
               kSky * (1 - clarity);
    }
    for (const double channel : colour.xyz)
      picture.pixels.push_back(static_cast<uint8_t>(255 * std::clamp(channel, 0.0, 1.0)));
  }
  return picture;
}

}  // namespace roam
