#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/rpc/address.h"
#include "core/rpc/security.h"
#include "launch/flags.h"

namespace roam {

class Metrics;

// The value of `flag` as an address to listen on. Beyond loopback it needs a token or --insecure.
absl::StatusOr<Address> ListenAddress(const std::string& flag, const std::string& value,
                                      const NetworkFlags& flags, const Security& security);

// The value of `flag` as an address to dial.
absl::StatusOr<Address> PeerAddress(const std::string& flag, const std::string& value);

absl::StatusOr<std::vector<Address>> PeerAddresses(const std::string& flag,
                                                   const std::vector<std::string>& values);

// Serves `metrics` if --metrics was given, and logs where.
absl::Status ServeMetrics(const NetworkFlags& flags, const Security& security, Metrics& metrics);

}  // namespace roam
