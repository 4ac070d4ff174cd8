#include "learner/rewards/reward_client.h"

#include <array>
#include <utility>

#include <grpcpp/channel.h>

#include "core/base/formats/bytes.h"
#include "core/base/text.h"
#include "core/rpc/connection.h"
#include "core/rpc/messages.h"
#include "core/rpc/status.h"
#include "roam/v1/reward.grpc.pb.h"

namespace roam {
namespace {

constexpr size_t kObservationBytesPerMessage = 4 << 20;

void AddStep(const Trajectories& from, int64_t row, bool first, int cmp, v1::Steps& to) {
  *to.mutable_observations() += AsBytes(Rows(from.observations, from.observation_width, row));
  *to.mutable_actions() += AsBytes(Rows(from.actions, from.action_width, row));
  *to.mutable_next_observations() +=
      AsBytes(Rows(from.next_observations, from.observation_width, row));
  *to.mutable_features() += AsBytes(Rows(from.features, from.feature_width, row));
  *to.mutable_terminated() += from.endings[row] == Ending::kTerminated ? '\1' : '\0';
  *to.mutable_first() += first ? '\1' : '\0';
  *to.mutable_cmps() += AsBytes(std::array<int32_t, 1>{cmp});
}

}  // namespace

RewardClient::RewardClient(RewardServer server, EnvSpec spec, bool task)
    : server_(std::move(server)), spec_(std::move(spec)), task_(task) {}

void RewardClient::Reset(std::string state) {
  state_ = std::move(state);
  open_ = false;
}

absl::Status RewardClient::Explain(const absl::Status& status) const {
  const std::string name = "the reward " + Quoted(server_.name);
  if (absl::IsUnavailable(status))
    return absl::InternalError(name + ": its Python process has died");
  return InContext(name, status);
}

absl::Status RewardClient::Open() {
  if (open_) return absl::OkStatus();
  if (server_.name.empty()) return absl::FailedPreconditionError("no reward server was started");
  if (channel_ == nullptr) channel_ = Dial(server_.address, {}, Pings::kOff);
  v1::RewardServiceOpenRequest request;
  *request.mutable_spec() = ToProto(spec_);
  request.set_state(state_);
  request.set_task(task_);
  grpc::ClientContext context;
  AttachToken(server_.token, context);
  v1::RewardServiceOpenResponse response;
  const grpc::Status status =
      v1::RewardService::NewStub(channel_)->Open(&context, request, &response);
  open_ = status.ok();
  return Explain(FromGrpc(status, context));
}

template <typename Request, typename Response, typename Method>
absl::Status RewardClient::Call(Method method, const Batch& batch, uint64_t seed,
                                Response& response) {
  ROAM_RETURN_IF_ERROR(Open());
  const auto stub = v1::RewardService::NewStub(channel_);
  grpc::ClientContext context;
  AttachToken(server_.token, context);
  const auto writer = (*stub.*method)(&context, &response);
  Request request;
  // If a write fails, Finish() says why.
  const auto send = [&] {
    request.mutable_steps()->set_seed(seed);
    writer->Write(std::exchange(request, {}));
  };
  for (const Segment& segment : batch.segments) {
    const int cmp = batch.DrawOf(spec_, segment).cmp;
    for (int64_t row = segment.first_row; row <= segment.last_row(); ++row) {
      if (request.steps().observations().size() > kObservationBytesPerMessage) send();
      AddStep(batch.steps, row, row == segment.first_row, cmp, *request.mutable_steps());
    }
  }
  send();
  writer->WritesDone();
  return Explain(FromGrpc(writer->Finish(), context));
}

absl::StatusOr<Floats> RewardClient::Compute(const Batch& batch) {
  v1::ComputeResponse response;
  ROAM_RETURN_IF_ERROR(Call<v1::ComputeRequest>(&v1::RewardService::Stub::Compute, batch,
                                                batch.plan.Seed(Purpose::kReward, 0), response));
  Floats rewards(batch.steps.steps());
  std::string_view left = response.rewards();
  for (const Segment& segment : batch.segments) {
    std::span<float> own = Rows(rewards, 1, segment.first_row, segment.steps);
    if (!FromBytes(left.substr(0, own.size_bytes()), own)) {
      return Explain(absl::InternalError("it gave too few numbers"));
    }
    left.remove_prefix(own.size_bytes());
  }
  return rewards;
}

absl::StatusOr<RewardClient::Learned> RewardClient::Learn(const Batch& batch) {
  v1::LearnResponse response;
  ROAM_RETURN_IF_ERROR(Call<v1::LearnRequest>(&v1::RewardService::Stub::Learn, batch,
                                              batch.plan.Seed(Purpose::kReward, 1), response));
  return Learned{.metrics = {response.metrics().begin(), response.metrics().end()},
                 .state = response.state()};
}

}  // namespace roam
