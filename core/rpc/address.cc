#include "core/rpc/address.h"

#include <arpa/inet.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {

absl::StatusOr<Address> Address::Parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  const bool has_host = colon != std::string_view::npos && colon > 0;
  Address address{.host = std::string(has_host ? text.substr(0, colon) : "127.0.0.1")};
  const bool bracketed = address.host.starts_with('[') && address.host.ends_with(']');
  const std::string_view punctuation = bracketed ? "[]:.%" : ".-_";
  const bool plain_host = std::ranges::all_of(address.host, [&](char c) {
    return absl::ascii_isalnum(c) || punctuation.find(c) != std::string_view::npos;
  });
  if (!plain_host || !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > UINT16_MAX) {
    return BadInput("expected HOST:PORT, such as 127.0.0.1:7000, got ", Quoted(text));
  }
  return address;
}

bool Address::IsLoopback() const {
  in_addr ip{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &ip) == 1 && ntohl(ip.s_addr) >> 24U == IN_LOOPBACKNET);
}

std::string Address::ToString() const { return absl::StrCat(host, ":", port); }

}  // namespace roam
