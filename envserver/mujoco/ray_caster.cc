#include "envserver/mujoco/ray_caster.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "envserver/mujoco/mesh_raster.h"
#include "envserver/mujoco/model_copy.h"
#include "envserver/mujoco/quantities.h"

namespace roam {
namespace {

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

// The visible meshes that move, which rays then pass through. Those that stand still may reach
// behind the camera, where a raster cannot follow.
std::vector<int> TakeMeshesFromRays(mjModel& model) {
  std::vector<int> meshes;
  for (int geom = 0; geom < model.ngeom; ++geom) {
    const int64_t material = model.geom_matid[geom];
    const float opacity =
        material >= 0 ? model.mat_rgba[4 * material + 3] : model.geom_rgba[int64_t{4} * geom + 3];
    const bool visible =
        opacity > 0 && kVisibleGroups[std::clamp(model.geom_group[geom], 0, mjNGROUP - 1)] != 0;
    if (model.geom_type[geom] != mjGEOM_MESH || !visible || !Moves(model, geom)) continue;
    meshes.push_back(geom);
    model.geom_group[geom] = mjNGROUP - 1;
  }
  return meshes;
}

// The meshes as the sun sees them.
class MeshShadows {
 public:
  MeshShadows(const mjModel& model, const mjData& data, std::span<const int> meshes,
              const Ball& ball, int size)
      : ball_(ball),
        pixel_(2 * ball.radius / size),
        raster_(model, data, meshes, size, [this](const Vector& point) { return Project(point); }) {
  }

  // The point is lifted, or a face would shade itself within a pixel.
  bool Cover(const Vector& point, const Vector& normal) const {
    return raster_.Hides(Project(point + normal * (1.5 * pixel_)));
  }

 private:
  Projected Project(const Vector& point) const {
    const Vector offset = point - ball_.centre;
    return {.column = (offset.Dot(across_) + ball_.radius) / pixel_,
            .row = (offset.Dot(along_) + ball_.radius) / pixel_,
            .nearness = offset.Dot(kToSun) + 2 * ball_.radius};
  }

  Vector across_ = kToSun.Cross(kAhead).Unit();
  Vector along_ = kToSun.Cross(across_);
  Ball ball_;
  double pixel_;
  MeshRaster raster_;
};

class Shader {
 public:
  Shader(const mjModel& model, const mjData& data, const Ball& robot, const MeshShadows& shadows)
      : model_(model), data_(data), robot_(robot), shadows_(shadows) {}

  Vector Shade(int geom, const Vector& point, const Vector& normal, double square_side) const {
    const double sunlight =
        shadows_.Cover(point, normal) || InShadow(point + normal * (1e-4 * robot_.radius))
            ? 0
            : std::max(0.0, normal.Dot(kToSun));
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
  const MeshShadows& shadows_;
};

}  // namespace

Framing FrameRobot(const mjModel& model, const Start& start) {
  const Ball at_start = BallOfRobot(model, *PoseAtStart(model, start));
  if (CanTravel(model)) return {.centre = std::nullopt, .radius = 1.7 * at_start.radius};
  return {.centre = at_start.centre.xyz,
          .radius = 1.3 * std::max(at_start.radius, model.stat.extent / 2)};
}

Picture CastRays(const mjModel& model, mjData& data, const Framing& framing, int size) {
  const ModelPtr copy = CopySharingAssets(model);
  const std::vector<int> meshes = TakeMeshesFromRays(*copy);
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
  mj_multiRay(copy.get(), &data, eye.xyz.data(), rays.data(), kVisibleGroups.data(),
              /*flg_static=*/true, -1, geoms.data(), depths.data(), normals.data(), count,
              mjMAXVAL);

  const MeshRaster seen(model, data, meshes, size, [&](const Vector& point) -> Projected {
    const Vector offset = point - eye;
    const double nearness = 1 / offset.Dot(kAhead);
    const auto place = [&](double aside) {
      return ((aside * nearness / kHalfFieldOfView + 1) * size - 1) / 2;
    };
    return {
        .column = place(offset.Dot(kRight)), .row = place(-offset.Dot(kUp)), .nearness = nearness};
  });
  for (int pixel = 0; pixel < count; ++pixel) {
    const MeshRaster::Hit& hit = seen[pixel];
    if (hit.geom < 0 || (depths[pixel] >= 0 && depths[pixel] * hit.nearness < 1)) continue;
    geoms[pixel] = hit.geom;
    depths[pixel] = 1 / hit.nearness;
    const Vector normal = NormalOf(model, data, hit);
    const double towards_eye = normal.Dot(Vector::At(rays.data(), pixel)) > 0 ? -1 : 1;
    std::ranges::copy((normal * towards_eye).xyz, normals.begin() + int64_t{3} * pixel);
  }

  const MeshShadows shadows(model, data, meshes, robot, size);
  const Shader shader(*copy, data, robot, shadows);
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
