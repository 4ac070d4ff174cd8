#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "core/base/config/settings.h"
#include "core/base/env/batched_env.h"
#include "envserver/slot_batch.h"

namespace roam {

// One value of `env.type`.
struct EnvType {
  std::string name;
  std::string summary;
  // Reads the rest of the `env` section. The result is used only if no setting was rejected.
  std::function<std::unique_ptr<Domain>(Settings)> read;
};

std::vector<EnvType> BuiltInEnvTypes();

// Environments simulated in this process.
class LocalEnvs final : public EnvProvider {
 public:
  explicit LocalEnvs(std::vector<EnvType> types = BuiltInEnvTypes()) : types_(std::move(types)) {}

  absl::StatusOr<EnvSpec> Describe(const std::string& settings) override;
  absl::StatusOr<std::unique_ptr<BatchedEnv>> Open(const EnvRequest& request) override;

 private:
  absl::StatusOr<std::shared_ptr<const DescribedDomain>> Load(const std::string& settings);

  std::vector<EnvType> types_;
  // Every shard of a run opens the same settings.
  absl::Mutex mutex_;
  std::string last_settings_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<const DescribedDomain> last_domain_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace roam
