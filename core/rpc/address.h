#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace roam {

struct Address {
  std::string host;  // A name, an IPv4 address, or an IPv6 address in brackets.
  int port = 0;

  // Reads "HOST:PORT". ":PORT" and "PORT" mean loopback.
  static absl::StatusOr<Address> Parse(std::string_view text);

  // The host's IP addresses, in order. Blocks. Empty if it has none, or the lookup fails.
  std::vector<Address> Resolve() const;

  bool IsLoopback() const;
  std::string ToString() const;
};

}  // namespace roam
