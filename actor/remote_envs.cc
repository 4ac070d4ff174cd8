#include "actor/remote_envs.h"

#include <chrono>
#include <functional>
#include <optional>
#include <utility>

#include <grpcpp/channel.h>
#include <grpcpp/completion_queue.h>

#include "core/base/config/key_error.h"
#include "core/base/env/spec_json.h"
#include "core/base/floats.h"
#include "core/base/formats/bytes.h"
#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "core/base/system/wait_timer.h"
#include "core/base/text.h"
#include "core/rpc/messages.h"
#include "core/rpc/security.h"
#include "core/rpc/shortcut.h"
#include "core/rpc/status.h"
#include "roam/v1/environment.grpc.pb.h"

namespace roam {
namespace {

// Waits for the next of a call's operations, and cancels the call once `waited` passes `seconds`.
// Nothing in that case, and otherwise whether the operation worked.
std::optional<bool> AwaitOne(grpc::CompletionQueue& queue, grpc::ClientContext& context,
                             WaitTimer& waited, double seconds) {
  constexpr auto kPoll = std::chrono::milliseconds(100);
  void* tag = nullptr;
  bool ok = false;
  while (queue.AsyncNext(&tag, &ok, std::chrono::system_clock::now() + kPoll) ==
         grpc::CompletionQueue::TIMEOUT) {
    if (waited.Seconds() < seconds) continue;
    context.TryCancel();
    queue.Next(&tag, &ok);
    return std::nullopt;
  }
  return ok;
}

void Drain(grpc::CompletionQueue& queue) {
  queue.Shutdown();
  void* tag = nullptr;
  for (bool ok = false; queue.Next(&tag, &ok);) {
  }
}

absl::Status NoAnswer(double seconds) {
  return absl::DeadlineExceededError(
      absl::StrCat("no answer within ", seconds, " s (learner.step_deadline_seconds)"));
}

// Names the server, except in an error about the user's settings.
absl::Status FromServer(const std::string& name, const absl::Status& status) {
  return BlamedKey(status) ? status : InContext("env server " + name, status);
}

// A server that shuts down cancels its calls.
absl::Status UnlessShutDown(const absl::Status& status, const std::stop_token& stop) {
  return absl::IsCancelled(status) && !stop.stop_requested()
             ? absl::UnavailableError("it is shutting down")
             : status;
}

// The synchronous API has no deadline for a single read, so this drives the asynchronous one.
class RemoteEnv final : public BatchedEnv {
 public:
  explicit RemoteEnv(RemoteEnvs::Options options)
      : options_(std::move(options)),
        cancel_on_stop_(options_.stop, [this] { context_.TryCancel(); }),
        stream_(v1::EnvironmentService::NewStub(options_.channel)
                    ->PrepareAsyncSimulate(&context_, &queue_)) {}

  ~RemoteEnv() override {
    if (ending_.ok()) {
      shortcut_.reset();
      stream_->WritesDone(this);
      ++pending_;
      Finish(kGoodbyeSeconds).IgnoreError();
    }
    Drain(queue_);
  }
  RemoteEnv(const RemoteEnv&) = delete;
  RemoteEnv& operator=(const RemoteEnv&) = delete;

  // With `known`, it is NotFound if the server has forgotten that.
  absl::Status Open(const EnvRequest& wanted, const SpecCache::Entry* known) {
    AttachToken(options_.token, context_);
    stream_->StartCall(this);
    ++pending_;
    if (!Await(options_.deadline_seconds)) return Finish(kStatusSeconds);
    v1::SimulateRequest request;
    if (known != nullptr) {
      request.mutable_open()->set_spec_id(known->id);
    } else {
      request.mutable_open()->set_settings_json(wanted.settings);
    }
    request.mutable_open()->set_slots(wanted.slots);
    request.mutable_open()->set_task(wanted.task);
    request.mutable_open()->set_render(wanted.render);
    std::optional<ShortcutOffer> offer;
    if (options_.loopback_port != 0)
      request.mutable_open()->set_shortcut(offer.emplace(options_.loopback_port).name());
    ROAM_RETURN_IF_ERROR(Exchange(request));
    if (offer) shortcut_ = offer->Accept();
    if (known != nullptr && response_.spec_id() != known->id) return absl::NotFoundError("");
    ROAM_ASSIGN_OR_RETURN(spec_, known != nullptr ? known->spec : ReceiveSpec(wanted.settings));
    if (const absl::Status fits = CheckSlots(*spec_, wanted.slots); !fits.ok()) {
      return FromServer(options_.name, absl::InternalError(absl::StrCat("it should have refused: ",
                                                                        fits.message())));
    }
    if (options_.on_spec) options_.on_spec(response_.accepts_pings());
    states_ = SlotStates(*spec_, wanted.slots);
    cmps_.resize(wanted.slots);
    return absl::OkStatus();
  }

  const EnvSpec& spec() const override { return *spec_; }
  const SlotStates& states() const override { return states_; }

  absl::Status Reset(std::span<const SlotReset> resets) override {
    v1::SimulateRequest request;
    *request.mutable_reset() = ToProto(resets);
    for (const auto& [slot, draw, seed] : resets) {
      // The server judges the request.
      if (static_cast<size_t>(slot) < cmps_.size() &&
          static_cast<size_t>(draw.cmp) < spec_->cmps.size())
        cmps_[slot] = draw.cmp;
    }
    return Advance(request);
  }

  absl::Status Step(std::span<const float> actions) override {
    v1::SimulateRequest request;
    request.mutable_step()->set_actions(AsBytes(actions));
    return Advance(request);
  }

  absl::StatusOr<Picture> Render(int slot, int size) override {
    v1::SimulateRequest request;
    request.mutable_render()->set_slot(slot);
    request.mutable_render()->set_size(size);
    ROAM_RETURN_IF_ERROR(Exchange(request));
    absl::StatusOr<Picture> picture = FromProto(response_.picture());
    ROAM_RETURN_IF_ERROR(FromServer(options_.name, picture.status()));
    return picture;
  }

 private:
  static constexpr double kGoodbyeSeconds = 1;
  // A stream that has ended has its status at hand.
  static constexpr double kStatusSeconds = 5;

  absl::StatusOr<std::shared_ptr<const EnvSpec>> ReceiveSpec(const std::string& settings) {
    absl::StatusOr<EnvSpec> parsed = FromProto(response_.spec());
    ROAM_RETURN_IF_ERROR(FromServer(options_.name, parsed.status()));
    auto spec = std::make_shared<const EnvSpec>(*std::move(parsed));
    const auto& expected = options_.expected;
    if (const auto difference = expected ? SpecDifference(*expected, *spec) : std::nullopt) {
      return FromServer(options_.name, absl::AbortedError(*difference));
    }
    options_.cache->Set(std::make_shared<SpecCache::Entry>(SpecCache::Entry{
        .settings = settings, .expected = expected, .id = response_.spec_id(), .spec = spec}));
    return spec;
  }

  absl::Status Advance(const v1::SimulateRequest& request) {
    ROAM_RETURN_IF_ERROR(Exchange(request));
    absl::Status status = FromProto(response_.states(), states_);
    if (status.ok())
      status = CheckFinite("observation", states_.observations, spec_->observation.width());
    if (status.ok()) status = CheckFinite("feature", states_.features, spec_->feature_width());
    if (!status.ok() && options_.on_error) options_.on_error();
    return FromServer(options_.name, status);
  }

  // A rollout would find these too, but could not name the server.
  absl::Status CheckFinite(const char* what, std::span<const float> values, int width) const {
    for (int slot = 0; slot < std::ssize(cmps_); ++slot) {
      const std::span<const float> row = Rows(values, width, slot);
      const std::optional<int64_t> bad = FirstNonFinite(row);
      if (!bad || states_.endings[slot] == Ending::kDiverged) continue;
      return absl::InternalError(absl::StrCat("it gave ", row[*bad], " as ", what, " ", *bad,
                                              " in CMP ", Quoted(spec_->cmps[cmps_[slot]].name)));
    }
    return absl::OkStatus();
  }

  absl::Status Exchange(const v1::SimulateRequest& request) {
    ROAM_RETURN_IF_ERROR(ending_);
    const Stopwatch stopwatch;
    const bool sent = shortcut_ && !options_.stop.stop_requested() && shortcut_->Send(request);
    if (!sent) shortcut_.reset();
    if (!(shortcut_ ? HearByShortcut(*shortcut_) : AskOnStream(request))) {
      if (options_.on_error && !request.has_open()) options_.on_error();
      // A server may close the shortcut well before it gets round to its status.
      return Finish(sent && !late_ ? options_.deadline_seconds : kStatusSeconds);
    }
    if (options_.on_round_trip) options_.on_round_trip(stopwatch.Seconds());
    return absl::OkStatus();
  }

  // Between exchanges, only a read can be pending.
  void EnsureReading() {
    if (pending_ > 0) return;
    stream_->Read(&response_, this);
    ++pending_;
  }

  bool AskOnStream(const v1::SimulateRequest& request) {
    EnsureReading();
    stream_->Write(request, this);
    ++pending_;
    return Await(options_.deadline_seconds);
  }

  bool HearByShortcut(Shortcut& shortcut) {
    for (WaitTimer waited; waited.Seconds() < options_.deadline_seconds;) {
      const Shortcut::Arrival arrival = shortcut.Receive(response_);
      if (arrival != Shortcut::Arrival::kNothingYet) return arrival == Shortcut::Arrival::kMessage;
      if (StreamHasEnded()) return false;
    }
    late_ = true;
    context_.TryCancel();
    return false;
  }

  // Only the stream hears of a stop, or of pings that a frozen server has left unanswered.
  bool StreamHasEnded() {
    EnsureReading();
    void* tag = nullptr;
    bool ok = false;
    if (queue_.AsyncNext(&tag, &ok, gpr_time_0(GPR_CLOCK_MONOTONIC)) ==
        grpc::CompletionQueue::GOT_EVENT) {
      --pending_;
    }
    return pending_ == 0;
  }

  // Waits for what is pending, and cancels the stream if that is late. True if it all worked.
  bool Await(double seconds) {
    WaitTimer waited;
    bool all_ok = true;
    for (; pending_ > 0; --pending_) {
      const std::optional<bool> ok = AwaitOne(queue_, context_, waited, seconds);
      late_ = late_ || !ok.has_value();
      all_ok = all_ok && ok.value_or(false) && !late_;
    }
    return all_ok;
  }

  absl::Status Finish(double seconds) {
    const bool missed_deadline = late_;
    shortcut_.reset();
    grpc::Status status;
    stream_->Finish(&status, this);
    ++pending_;
    Await(seconds);
    absl::Status error = UnlessShutDown(FromGrpc(status, context_), options_.stop);
    if (late_ && !missed_deadline) error = absl::InternalError("it sent an unreadable message");
    if (missed_deadline) error = NoAnswer(options_.deadline_seconds);
    if (error.ok()) error = absl::UnavailableError("it closed the stream");
    ending_ = FromServer(options_.name, error);
    return ending_;
  }

  RemoteEnvs::Options options_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::stop_callback<std::function<void()>> cancel_on_stop_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::SimulateRequest, v1::SimulateResponse>> stream_;
  std::optional<Shortcut> shortcut_;
  int pending_ = 0;  // Operations on the stream.
  bool late_ = false;
  absl::Status ending_;
  v1::SimulateResponse response_;
  std::shared_ptr<const EnvSpec> spec_;
  SlotStates states_;
  std::vector<int> cmps_;  // By slot.
};

}  // namespace

absl::StatusOr<EnvSpec> RemoteEnvs::Describe(const std::string& settings) {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  AttachToken(options_.token, context);
  const std::stop_callback cancel_on_stop(options_.stop, [&] { context.TryCancel(); });
  v1::DescribeRequest request;
  request.set_settings_json(settings);
  v1::DescribeResponse response;
  grpc::Status status;
  const auto call =
      v1::EnvironmentService::NewStub(options_.channel)->AsyncDescribe(&context, request, &queue);
  call->Finish(&response, &status, this);
  WaitTimer waited;
  const bool late = !AwaitOne(queue, context, waited, options_.deadline_seconds).has_value();
  Drain(queue);
  if (late) return FromServer(options_.name, NoAnswer(options_.deadline_seconds));
  ROAM_RETURN_IF_ERROR(
      FromServer(options_.name, UnlessShutDown(FromGrpc(status, context), options_.stop)));
  absl::StatusOr<EnvSpec> spec = FromProto(response.spec());
  ROAM_RETURN_IF_ERROR(FromServer(options_.name, spec.status()));
  if (options_.on_spec) options_.on_spec(response.accepts_pings());
  return spec;
}

absl::StatusOr<std::unique_ptr<BatchedEnv>> RemoteEnvs::Open(const EnvRequest& request) {
  auto env = std::make_unique<RemoteEnv>(options_);
  const auto known = options_.cache->Get();
  if (known != nullptr && !known->id.empty() && known->expected == options_.expected &&
      known->settings == request.settings) {
    absl::Status status = env->Open(request, known.get());
    if (status.ok()) return env;
    // A server of another kind may have taken the address, and know of no ids at all.
    if (!absl::IsNotFound(status) && !absl::IsInvalidArgument(status)) return status;
    env = std::make_unique<RemoteEnv>(options_);
  }
  ROAM_RETURN_IF_ERROR(env->Open(request, nullptr));
  return env;
}

}  // namespace roam
