#pragma once

#include <memory>

#include "core/base/env/batched_env.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace roam {

class Metrics;

// roam.v1.EnvironmentService over `envs`, with a thread per stream. Both arguments must outlive it.
std::shared_ptr<grpc::Service> MakeEnvService(EnvProvider& envs, Metrics& metrics);

}  // namespace roam
