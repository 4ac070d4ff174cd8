#include "actor/server_pool.h"

#include <algorithm>
#include <chrono>

#include <grpcpp/channel.h>

#include "core/base/env/spec_json.h"
#include "core/base/status.h"
#include "core/base/system/stopwatch.h"
#include "core/rpc/connection.h"

namespace roam {
namespace {

constexpr double kPatienceSeconds = 10;
constexpr auto kPoll = std::chrono::milliseconds(100);

}  // namespace

absl::StatusOr<std::unique_ptr<ServerPool>> ServerPool::Connect(
    const std::vector<Address>& addresses, double deadline_seconds, const std::stop_token& stop) {
  std::unique_ptr<ServerPool> pool(new ServerPool());
  const Stopwatch waited;
  for (const Address& address : addresses) {
    std::shared_ptr<grpc::Channel> channel = Dial(address);
    while (!channel->WaitForConnected(std::chrono::system_clock::now() + kPoll)) {
      if (stop.stop_requested()) return Interrupted();
      if (waited.Seconds() < kPatienceSeconds) continue;
      return absl::UnavailableError(absl::StrCat("no env server answered at ", address.ToString(),
                                                 " within ", kPatienceSeconds, " s"));
    }
    pool->servers_.push_back({.channel = std::move(channel),
                              .address = address,
                              .deadline_seconds = deadline_seconds,
                              .stop = stop});
  }
  return pool;
}

absl::StatusOr<EnvSpec> ServerPool::Describe(const std::string& settings) {
  ROAM_ASSIGN_OR_RETURN(EnvSpec spec, RemoteEnvs(servers_[0]).Describe(settings));
  for (const RemoteEnvs::Options& server : std::span(servers_).subspan(1)) {
    ROAM_ASSIGN_OR_RETURN(const EnvSpec other, RemoteEnvs(server).Describe(settings));
    if (const auto difference = SpecDifference(spec, other)) {
      return BadInput("env server ", server.address.ToString(),
                      " differs from the first: ", *difference);
    }
  }
  return spec;
}

absl::StatusOr<std::unique_ptr<BatchedEnv>> ServerPool::Open(const EnvRequest& request) {
  return LeastBusy().Open(request);
}

RemoteEnvs ServerPool::LeastBusy() {
  const absl::MutexLock lock(mutex_);
  return RemoteEnvs(*std::ranges::min_element(
      servers_, {}, [](const RemoteEnvs::Options& server) { return server.channel.use_count(); }));
}

}  // namespace roam
