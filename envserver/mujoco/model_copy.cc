#include "envserver/mujoco/model_copy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include <mujoco/mjxmacro.h>

namespace roam {
namespace {

consteval bool IsAsset(std::string_view field) {
  return std::ranges::any_of(std::array{"mesh_", "skin_", "tex_", "hfield_", "bvh_", "oct_"},
                             [&](const char* prefix) { return field.starts_with(prefix); });
}

// Calls visit(array, bytes) on all that is not an asset.
template <typename Visit>
// NOLINTNEXTLINE(readability-function-size): MuJoCo's macro lists some 400 arrays.
void ForEachOwnArray(mjModel& model, Visit visit) {
#undef MJ_M
#define MJ_M(size) model.size
#define X(type, name, rows, columns) \
  if constexpr (!IsAsset(#name)) visit(model.name, sizeof(type) * model.rows * (columns));
  MJMODEL_POINTERS
#undef X
}

// As MuJoCo aligns its arrays.
size_t Aligned(size_t bytes) { return (bytes + 63) / 64 * 64; }

}  // namespace

ModelPtr CopySharingAssets(const mjModel& model) {
  // With MuJoCo's allocator and a single buffer, mj_deleteModel() can free it.
  ModelPtr copy(static_cast<mjModel*>(mju_malloc(sizeof(mjModel))));
  *copy = model;
  copy->buffer = nullptr;
  size_t total = 0;
  ForEachOwnArray(*copy, [&](const void* /*array*/, size_t bytes) { total += Aligned(bytes); });
  copy->buffer = mju_malloc(total);
  auto* next = static_cast<char*>(copy->buffer);
  ForEachOwnArray(*copy, [&]<typename T>(T*& array, size_t bytes) {
    if (bytes > 0) array = static_cast<T*>(std::memcpy(next, array, bytes));
    next += Aligned(bytes);
  });
  return copy;
}

}  // namespace roam
