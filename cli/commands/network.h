#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "cli/commands/commands.h"
#include "core/rpc/address.h"

namespace roam {

class Metrics;

// The value of `flag` as an address to listen on. Beyond loopback it needs --insecure.
absl::StatusOr<Address> ListenAddress(const std::string& flag, const std::string& value,
                                      const NetworkFlags& flags);

// The value of `flag` as an address to dial.
absl::StatusOr<Address> PeerAddress(const std::string& flag, const std::string& value);

// Serves `metrics` if --metrics was given, and logs where.
absl::Status ServeMetrics(const NetworkFlags& flags, Metrics& metrics);

}  // namespace roam
