#include "core/rpc/address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <memory>

#include <netdb.h>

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

std::vector<Address> Address::Resolve() const {
  const std::string name = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (getaddrinfo(name.c_str(), nullptr, &wanted, &first) != 0) return {};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  std::vector<Address> found;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> ip{};
    if (getnameinfo(entry->ai_addr, entry->ai_addrlen, ip.data(), ip.size(), nullptr, 0,
                    NI_NUMERICHOST) != 0)
      continue;
    found.push_back(
        {.host = entry->ai_family == AF_INET6 ? absl::StrCat("[", ip.data(), "]") : ip.data(),
         .port = port});
  }
  std::ranges::sort(found, {}, &Address::host);
  return found;
}

bool Address::IsLoopback() const {
  in_addr ip{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &ip) == 1 && ntohl(ip.s_addr) >> 24U == IN_LOOPBACKNET);
}

std::string Address::ToString() const { return absl::StrCat(host, ":", port); }

}  // namespace roam
