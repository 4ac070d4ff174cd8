#include "envserver/service.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "core/base/config/key_error.h"
#include "core/base/formats/bytes.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/stopwatch.h"
#include "core/rpc/connection.h"
#include "core/rpc/messages.h"
#include "core/rpc/metrics.h"
#include "core/rpc/security.h"
#include "core/rpc/shortcut.h"
#include "core/rpc/status.h"
#include "roam/v1/environment.grpc.pb.h"

namespace roam {
namespace {

constexpr int kMaxStreams = 1024;

prometheus::Counter& BadPeers(Metrics& metrics, const char* reason) {
  return metrics.Counters("roam_envserver_bad_peers_total", "Calls refused for the peer's fault.")
      .Add({{"reason", reason}});
}

absl::Status Forgotten() { return absl::NotFoundError("it does not know that spec_id"); }

// The settings that clients may name by a `spec_id`.
class SpecIds {
 public:
  struct Entry {
    std::string id;
    std::string settings;
    std::string model_hash;
  };

  std::string Give(const std::string& settings, const EnvSpec& spec) {
    const absl::MutexLock lock(mutex_);
    for (const Entry& entry : entries_) {
      if (entry.settings == settings && entry.model_hash == spec.model_hash) return entry.id;
    }
    if (entries_.size() == kMostEntries) entries_.pop_front();
    entries_.push_back({.id = RandomToken(), .settings = settings, .model_hash = spec.model_hash});
    return entries_.back().id;
  }

  absl::StatusOr<Entry> Find(const std::string& id) {
    const absl::MutexLock lock(mutex_);
    const auto found = std::ranges::find(entries_, id, &Entry::id);
    if (found == entries_.end()) return Forgotten();
    return *found;
  }

 private:
  static constexpr size_t kMostEntries = 8;

  absl::Mutex mutex_;
  std::deque<Entry> entries_ ABSL_GUARDED_BY(mutex_);
};

class EnvService final : public EnvServer, private v1::EnvironmentService::Service {
 public:
  EnvService(EnvProvider& envs, Metrics& metrics, Options options)
      : envs_(envs),
        options_(std::move(options)),
        diverged_(metrics.Counter("roam_envserver_diverged_steps_total",
                                  "Steps on which a simulation broke down.")),
        bad_tokens_(BadPeers(metrics, "token")),
        bad_requests_(BadPeers(metrics, "protocol")),
        streams_(metrics.Gauge("roam_envserver_streams", "Open simulation streams.")),
        shortcuts_(metrics.Gauge("roam_envserver_shortcuts",
                                 "Streams whose steps travel over a Unix socket.")),
        steps_(metrics.Counter("roam_envserver_steps_total", "Steps simulated, over all slots.")),
        resets_(metrics.Counter("roam_envserver_resets_total", "Episodes started.")),
        errors_(metrics.Counter("roam_envserver_errors_total", "Calls that ended in an error.")),
        step_seconds_(metrics.Seconds("roam_envserver_step_seconds", "Time to step one batch.")) {}

  // Calls in progress still need this whole object.
  ~EnvService() override { server_.reset(); }
  EnvService(const EnvService&) = delete;
  EnvService& operator=(const EnvService&) = delete;

  absl::Status Listen() {
    ROAM_ASSIGN_OR_RETURN(server_, RpcServer::Start(options_.listen, *this, options_.security,
                                                    options_.grace_seconds));
    port_ = address().port;
    return absl::OkStatus();
  }

  const Address& address() const override { return server_->address(); }

 private:
  grpc::Status Describe(grpc::ServerContext* context, const v1::DescribeRequest* request,
                        v1::DescribeResponse* response) override {
    return Reply(*context, [&]() -> absl::Status {
      ROAM_ASSIGN_OR_RETURN(const EnvSpec spec, envs_.Describe(request->settings_json()));
      *response->mutable_spec() = ToProto(spec);
      response->set_accepts_pings(true);
      return absl::OkStatus();
    });
  }

  grpc::Status Simulate(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::SimulateResponse, v1::SimulateRequest>* stream) override {
    const GaugeHold open(streams_);
    return Reply(*context, [&]() -> absl::Status {
      if (streams_.Value() > kMaxStreams)
        return absl::UnavailableError(absl::StrCat("it has ", kMaxStreams, " streams already"));
      std::unique_ptr<BatchedEnv> env;
      for (v1::SimulateRequest request; stream->Read(&request);) {
        ROAM_ASSIGN_OR_RETURN(const v1::SimulateResponse response, Answer(request, env));
        std::optional<Shortcut> shortcut = TakeShortcut(request.open(), *env);
        if (!stream->Write(response)) break;
        if (shortcut) ROAM_RETURN_IF_ERROR(Serve(*shortcut, *context, env));
      }
      if (context->IsCancelled()) Log("lost the stream of ", context->peer());
      return absl::OkStatus();
    });
  }

  template <typename Body>
  grpc::Status Reply(grpc::ServerContext& context, const Body& body) {
    absl::Status status = DemandToken(options_.security.token, context);
    if (status.ok()) status = Catching("the environment", body);
    if (status.ok()) return grpc::Status::OK;
    if (status != Forgotten()) errors_.Increment();
    const bool malformed = absl::IsFailedPrecondition(status) ||
                           (absl::IsInvalidArgument(status) && !BlamedKey(status));
    if (malformed || absl::IsUnauthenticated(status)) {
      (malformed ? bad_requests_ : bad_tokens_).Increment();
      Warn("refused ", context.peer(), ": ", status.message());
    }
    return ToGrpc(status, context);
  }

  std::optional<Shortcut> TakeShortcut(const v1::SimulateRequest::Open& open,
                                       const BatchedEnv& env) const {
    if (!options_.takes_shortcuts || open.shortcut().empty() || open.render()) return std::nullopt;
    v1::SimulateResponse usual;
    *usual.mutable_states() = ToProto(env.states());
    if (usual.ByteSizeLong() > Shortcut::kLargestMessageBytes) return std::nullopt;
    return Shortcut::Take(port_, open.shortcut());
  }

  // Until the client closes it, or the stream is cancelled.
  absl::Status Serve(Shortcut& shortcut, const grpc::ServerContext& context,
                     std::unique_ptr<BatchedEnv>& env) {
    const GaugeHold open(shortcuts_);
    for (v1::SimulateRequest request; !context.IsCancelled();) {
      const Shortcut::Arrival arrival = shortcut.Receive(request);
      if (arrival == Shortcut::Arrival::kNothingYet) continue;
      if (arrival == Shortcut::Arrival::kClosed) break;
      ROAM_ASSIGN_OR_RETURN(const v1::SimulateResponse response, Answer(request, env));
      if (!shortcut.Send(response)) return absl::UnavailableError("it could not send an answer");
    }
    return absl::OkStatus();
  }

  absl::StatusOr<v1::SimulateResponse> Answer(const v1::SimulateRequest& request,
                                              std::unique_ptr<BatchedEnv>& env) {
    if (request.has_open() != (env == nullptr)) {
      return absl::FailedPreconditionError("a stream starts with Open, and has only one");
    }
    if (request.has_open()) return Open(request.open(), env);
    v1::SimulateResponse response;
    if (request.has_render()) {
      ROAM_ASSIGN_OR_RETURN(const Picture picture,
                            env->Render(request.render().slot(), request.render().size()));
      *response.mutable_picture() = ToProto(picture);
      return response;
    }
    if (request.has_reset()) {
      ROAM_RETURN_IF_ERROR(env->Reset(FromProto(request.reset())));
      resets_.Increment(request.reset().slots_size());
    } else {
      ROAM_RETURN_IF_ERROR(Step(request.step().actions(), *env));
    }
    *response.mutable_states() = ToProto(env->states());
    return response;
  }

  absl::StatusOr<v1::SimulateResponse> Open(const v1::SimulateRequest::Open& open,
                                            std::unique_ptr<BatchedEnv>& env) {
    SpecIds::Entry known{.id = open.spec_id(), .settings = open.settings_json(), .model_hash = {}};
    if (!known.id.empty()) {
      ROAM_ASSIGN_OR_RETURN(known, spec_ids_.Find(known.id));
    }
    ROAM_ASSIGN_OR_RETURN(env, envs_.Open({.settings = known.settings,
                                           .slots = open.slots(),
                                           .task = open.task(),
                                           .render = open.render()}));
    v1::SimulateResponse response;
    if (known.id.empty()) {
      *response.mutable_spec() = ToProto(env->spec());
      known.id = spec_ids_.Give(known.settings, env->spec());
    } else if (known.model_hash != env->spec().model_hash) {
      return Forgotten();
    }
    response.set_spec_id(known.id);
    response.set_accepts_pings(true);
    return response;
  }

  absl::Status Step(std::string_view bytes, BatchedEnv& env) {
    std::vector<float> actions(bytes.size() / sizeof(float));
    if (!FromBytes(bytes, actions)) return BadInput("the actions are not whole float32 values");
    const Stopwatch stopwatch;
    ROAM_RETURN_IF_ERROR(env.Step(actions));
    step_seconds_.Observe(stopwatch.Seconds());
    diverged_.Increment(
        static_cast<double>(std::ranges::count(env.states().endings, Ending::kDiverged)));
    steps_.Increment(static_cast<double>(env.states().endings.size()));
    return absl::OkStatus();
  }

  EnvProvider& envs_;
  Options options_;
  std::atomic<int> port_ = 0;
  SpecIds spec_ids_;
  prometheus::Counter& diverged_;
  prometheus::Counter& bad_tokens_;
  prometheus::Counter& bad_requests_;
  prometheus::Gauge& streams_;
  prometheus::Gauge& shortcuts_;
  prometheus::Counter& steps_;
  prometheus::Counter& resets_;
  prometheus::Counter& errors_;
  prometheus::Histogram& step_seconds_;
  std::unique_ptr<RpcServer> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<EnvServer>> EnvServer::Start(EnvProvider& envs, Metrics& metrics,
                                                            const Options& options) {
  auto service = std::make_unique<EnvService>(envs, metrics, options);
  ROAM_RETURN_IF_ERROR(service->Listen());
  return service;
}

}  // namespace roam
