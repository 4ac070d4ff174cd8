#include "actor/server_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ranges>
#include <tuple>
#include <utility>

#include <grpcpp/channel.h>

#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/wait.h"
#include "core/base/system/wait_timer.h"
#include "core/rpc/connection.h"

namespace roam {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kPollSeconds = 0.01;
constexpr double kLookUpSeconds = 2;
constexpr double kStartUpSeconds = 10;
constexpr auto kShunned = std::chrono::seconds(5);
constexpr auto kHandover = std::chrono::seconds(2);

}  // namespace

// Every open stream shares it, so that its use count is its load.
class ServerPool::Server {
 public:
  Server(std::string name, Address ip, Security security)
      : name_(std::move(name)),
        ip_(std::move(ip)),
        security_(std::move(security)),
        channel_(Dial(ip_, security_, Pings::kOff)) {}

  const std::string& name() const { return name_; }
  const Address& ip() const { return ip_; }
  const std::shared_ptr<SpecCache>& cache() const { return cache_; }

  std::shared_ptr<grpc::Channel> Channel() {
    const absl::MutexLock lock(mutex_);
    return channel_;
  }
  bool Connected() { return Channel()->GetState(/*try_to_connect=*/true) == GRPC_CHANNEL_READY; }
  bool Shunned() const { return Clock::now() < shunned_until_.load(); }

  void Shun() {
    shunned_until_ = Clock::now() + kShunned;
    // Without pings, only a new connection tells whether the server is still there.
    const absl::MutexLock lock(mutex_);
    if (!pinged_) channel_ = Dial(ip_, security_, Pings::kOff);
  }

  // Streams that are open keep the channel that they have.
  void SetPinged(bool pinged) {
    if (pinged_.exchange(pinged) == pinged) return;
    auto channel = Dial(ip_, security_, pinged ? Pings::kOn : Pings::kOff);
    // Or else the server would lose its turns meanwhile.
    channel->WaitForConnected(std::chrono::system_clock::now() + kHandover);
    const absl::MutexLock lock(mutex_);
    channel_ = std::move(channel);
  }

 private:
  std::string name_;
  Address ip_;
  Security security_;
  std::shared_ptr<SpecCache> cache_ = std::make_shared<SpecCache>();
  std::atomic<Clock::time_point> shunned_until_ = Clock::time_point();
  std::atomic<bool> pinged_ = false;
  absl::Mutex mutex_;
  std::shared_ptr<grpc::Channel> channel_ ABSL_GUARDED_BY(mutex_);
};

void ServerPool::SetDeadline(double seconds) {
  const absl::MutexLock lock(mutex_);
  options_.deadline_seconds = seconds;
}

void ServerPool::SetTurn(int64_t turn) {
  const absl::MutexLock lock(mutex_);
  turn_ = turn;
}

void ServerPool::LookUp() {
  if (since_lookup_ && since_lookup_->Seconds() < kLookUpSeconds) return;
  for (size_t i = 0; i < servers_.size(); ++i) {
    const Address& address = options_.addresses[i];
    Security security = options_.security;
    if (security.server_name.empty()) security.server_name = address.host;
    Servers found;
    for (const Address& ip : address.Resolve()) {
      const std::string name =
          absl::StrCat(address.ToString(), ip.host == address.host ? "" : " at " + ip.host);
      const auto known = std::ranges::find(servers_[i], name, &Server::name);
      found.push_back(known != servers_[i].end() ? *known
                                                 : std::make_shared<Server>(name, ip, security));
    }
    // A lookup that fails is more often the name server's fault than the end of all replicas.
    if (!found.empty()) servers_[i] = std::move(found);
  }
  since_lookup_.emplace();
}

std::shared_ptr<ServerPool::Server> ServerPool::Best(const std::vector<std::string>& tried) {
  std::vector<const std::shared_ptr<Server>*> best;
  std::tuple<bool, bool, int64_t> best_rank;
  for (const Servers& replicas : servers_) {
    for (const std::shared_ptr<Server>& server : replicas) {
      if (std::ranges::count(tried, server->name()) > 0) continue;
      const std::tuple rank(server->Shunned(), !server->Connected(), int64_t{server.use_count()});
      if (best.empty() || rank < best_rank) {
        best.clear();
        best_rank = rank;
      }
      if (rank == best_rank) best.push_back(&server);
    }
  }
  return best.empty() ? nullptr : *best[static_cast<uint64_t>(turn_) % best.size()];
}

RemoteEnvs ServerPool::ClientOf(const std::shared_ptr<Server>& server) const {
  const auto on_error = [server, report = options_.on_error] {
    server->Shun();
    if (report) report();
  };
  return RemoteEnvs({.channel = server->Channel(),
                     .name = server->name(),
                     .deadline_seconds = options_.deadline_seconds,
                     .loopback_port = server->ip().IsLoopback() ? server->ip().port : 0,
                     .token = options_.security.token,
                     .stop = options_.stop,
                     .on_round_trip = options_.on_round_trip,
                     .on_error = on_error,
                     .on_spec = [own = server.get()](bool accepts) { own->SetPinged(accepts); },
                     .expected = described_,
                     .cache = server->cache()});
}

absl::Status ServerPool::TryEach(const std::function<absl::Status(RemoteEnvs&)>& attempt) {
  absl::Status first_error;
  for (std::vector<std::string> tried;;) {
    absl::ReleasableMutexLock lock(mutex_);
    LookUp();
    const std::shared_ptr<Server> server = Best(tried);
    if (server == nullptr) break;
    RemoteEnvs client = ClientOf(server);
    lock.Release();

    absl::Status status = attempt(client);
    if (status.ok() && !first_error.ok()) Warn(first_error.message(), "; using ", server->name());
    const bool elsewhere =
        absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) || absl::IsAborted(status);
    if (!elsewhere) return status;
    server->Shun();
    if (options_.on_error) options_.on_error();
    first_error.Update(status);
    tried.push_back(server->name());
  }
  if (!first_error.ok()) return first_error;
  return absl::UnavailableError(
      absl::StrCat("env server ", options_.addresses[0].ToString(), ": no host has that name"));
}

absl::Status ServerPool::TryInTurn(const std::function<absl::Status(RemoteEnvs&)>& attempt) {
  absl::Status first = TryEach(attempt);
  if (!options_.reconnect || !absl::IsUnavailable(first)) return first;
  // After a laptop's sleep, the network takes a moment to come back.
  const auto ready = [&](size_t i) { return options_.addresses[i].IsLoopback() || Answers(i); };
  for (WaitTimer waited;
       waited.Seconds() < kStartUpSeconds &&
       std::ranges::none_of(std::views::iota(size_t{0}, options_.addresses.size()), ready);) {
    if (!Pause(kPollSeconds, options_.stop)) return Interrupted();
  }
  absl::Status second = TryEach(attempt);
  return absl::IsUnavailable(second) ? first : second;
}

bool ServerPool::Answers(size_t address) {
  const absl::MutexLock lock(mutex_);
  LookUp();
  return std::ranges::count_if(servers_[address], &Server::Connected) > 0;
}

absl::Status ServerPool::AwaitAll() {
  WaitTimer waited;
  for (size_t i = 0; i < options_.addresses.size(); ++i) {
    while (!Answers(i)) {
      if (!Pause(kPollSeconds, options_.stop)) return Interrupted();
      if (waited.Seconds() < kStartUpSeconds) continue;
      return absl::UnavailableError(
          absl::StrCat("no env server answered at ", options_.addresses[i].ToString(), " within ",
                       kStartUpSeconds, " s",
                       options_.security.authority.empty()
                           ? ""
                           : ", with TLS and a certificate that --tls-ca vouches for"));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<EnvSpec> ServerPool::Describe(const std::string& settings) {
  EnvSpec spec;
  ROAM_RETURN_IF_ERROR(TryInTurn([&](RemoteEnvs& server) -> absl::Status {
    ROAM_ASSIGN_OR_RETURN(spec, server.Describe(settings));
    return absl::OkStatus();
  }));
  const absl::MutexLock lock(mutex_);
  described_ = std::make_shared<const EnvSpec>(spec);
  return spec;
}

absl::StatusOr<std::unique_ptr<BatchedEnv>> ServerPool::Open(const EnvRequest& request) {
  std::unique_ptr<BatchedEnv> env;
  ROAM_RETURN_IF_ERROR(TryInTurn([&](RemoteEnvs& server) -> absl::Status {
    ROAM_ASSIGN_OR_RETURN(env, server.Open(request));
    return absl::OkStatus();
  }));
  return env;
}

}  // namespace roam
