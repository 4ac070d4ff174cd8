#pragma once

#include <memory>
#include <string>

#include "core/base/env/batched_env.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace roam {

class Metrics;

struct EnvServiceOptions {
  std::string token = {};
  // Tests and benchmarks turn this off, to stand for a server on another machine.
  bool takes_shortcuts = true;
};

// roam.v1.EnvironmentService over `envs`, with a thread per stream. `envs` and `metrics` must
// outlive it.
std::shared_ptr<grpc::Service> MakeEnvService(EnvProvider& envs, Metrics& metrics,
                                              EnvServiceOptions options = {});

}  // namespace roam
