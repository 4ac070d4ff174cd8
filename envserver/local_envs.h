#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "core/base/config/settings.h"
#include "core/base/env/batched_env.h"
#include "envserver/mujoco/model_folder.h"
#include "envserver/slot_batch.h"

namespace roam {

// The `env.type` that roam_rl serves.
inline constexpr const char* kPythonEnvType = "gymnasium";

// One value of `env.type`.
struct EnvType {
  std::string name;
  std::string summary;
  // Reads the rest of the `env` section. The result is used only if no setting was rejected.
  std::function<std::unique_ptr<Domain>(Settings)> read;
};

// `models` is where the type `mjcf` finds its files. Without one, it is refused.
std::vector<EnvType> BuiltInEnvTypes(const std::optional<ModelFolder>& models = std::nullopt);

// Environments simulated in this process.
class LocalEnvs final : public EnvProvider {
 public:
  // Costly simulations step on the threads of `pool`, which must outlive what is opened.
  explicit LocalEnvs(std::vector<EnvType> types = BuiltInEnvTypes(), ThreadPool* pool = nullptr)
      : types_(std::move(types)), pool_(pool) {}

  absl::StatusOr<EnvSpec> Describe(const std::string& settings) override;
  absl::StatusOr<std::unique_ptr<BatchedEnv>> Open(const EnvRequest& request) override;

 private:
  absl::StatusOr<std::shared_ptr<const DescribedDomain>> Load(const std::string& settings)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::vector<EnvType> types_;
  ThreadPool* pool_;
  // Every shard of a run opens the same settings.
  absl::Mutex mutex_;
  std::string last_settings_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<const DescribedDomain> last_domain_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace roam
