#include "launch/network.h"

#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/rpc/metrics.h"

namespace roam {

absl::StatusOr<Address> ListenAddress(const std::string& flag, const std::string& value,
                                      const NetworkFlags& flags, const Security& security) {
  absl::StatusOr<Address> address = Address::Parse(value);
  ROAM_RETURN_IF_ERROR(InContext(flag, address.status()));
  if (!address->IsLoopback() && security.token.empty() && !flags.insecure) {
    return BadInput(
        flag, ": other machines could reach ", address->ToString(),
        "; give a token with --token-file or ROAM_TOKEN, or add --insecure on a trusted network");
  }
  return address;
}

absl::StatusOr<Address> PeerAddress(const std::string& flag, const std::string& value) {
  absl::StatusOr<Address> address = Address::Parse(value);
  ROAM_RETURN_IF_ERROR(InContext(flag, address.status()));
  if (address->port == 0)
    return BadInput(flag, ": expected the port that the server logged, not 0");
  return address;
}

absl::StatusOr<std::vector<Address>> PeerAddresses(const std::string& flag,
                                                   const std::vector<std::string>& values) {
  std::vector<Address> addresses;
  for (const std::string& value : values) {
    ROAM_ASSIGN_OR_RETURN(addresses.emplace_back(), PeerAddress(flag, value));
  }
  return addresses;
}

absl::Status ServeMetrics(const NetworkFlags& flags, const Security& security, Metrics& metrics) {
  if (flags.metrics.empty()) return absl::OkStatus();
  ROAM_ASSIGN_OR_RETURN(const Address wanted,
                        ListenAddress("--metrics", flags.metrics, flags, security));
  ROAM_ASSIGN_OR_RETURN(const Address bound, metrics.Serve(wanted));
  Log("metrics on http://", bound.ToString(), "/metrics");
  return absl::OkStatus();
}

}  // namespace roam
