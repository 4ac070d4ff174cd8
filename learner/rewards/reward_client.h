#pragma once

#include <map>
#include <memory>
#include <string>

#include "learner/epoch/batch.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace roam {

// Calls a user's reward through proto/roam/v1/reward.proto. Only a batch's segments travel, and the
// other rows earn 0.
//
// Threads: one caller at a time.
class RewardClient {
 public:
  struct Learned {
    std::map<std::string, double> metrics;
    std::string state;
  };

  // Nothing is sent before the first call. `task` is whether the reward is a task's.
  RewardClient(RewardServer server, EnvSpec spec, bool task);

  absl::StatusOr<Floats> Compute(const Batch& batch);
  absl::StatusOr<Learned> Learn(const Batch& batch);
  // The next call finds the reward in this state.
  void Reset(std::string state);

 private:
  absl::Status Open();
  template <typename Request, typename Response, typename Method>
  absl::Status Call(Method method, const Batch& batch, uint64_t seed, Response& response);
  absl::Status Explain(const absl::Status& status) const;

  RewardServer server_;
  EnvSpec spec_;
  bool task_;
  std::shared_ptr<grpc::Channel> channel_;
  std::string state_;
  bool open_ = false;
};

}  // namespace roam
