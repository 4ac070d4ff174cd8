#pragma once

#include <memory>
#include <string>

#include "core/base/env/batched_env.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace roam {

class Metrics;

// roam.v1.EnvironmentService over `envs`, with a thread per stream. `envs` and `metrics` must
// outlive it.
std::shared_ptr<grpc::Service> MakeEnvService(EnvProvider& envs, Metrics& metrics,
                                              std::string token = "");

}  // namespace roam
