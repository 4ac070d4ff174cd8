#include "core/rpc/security.h"

#include <algorithm>
#include <random>

#include <grpcpp/client_context.h>
#include <grpcpp/server_context.h>
#include <openssl/crypto.h>

#include "absl/strings/ascii.h"
#include "core/base/status.h"

namespace roam {
namespace {

constexpr const char* kHeader = "authorization";
constexpr size_t kShortestToken = 16;
constexpr size_t kLongestToken = 1024;

}  // namespace

absl::Status CheckTokenForm(const std::string& token) {
  if (kShortestToken <= token.size() && token.size() <= kLongestToken &&
      std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::OkStatus();
  }
  return BadInput(
      "expected a token of ", kShortestToken, " to ", kLongestToken,
      " printable ASCII characters without spaces, such as `openssl rand -hex 32` prints");
}

std::string RandomToken() {
  std::random_device random("/dev/urandom");
  std::string token;
  for (int i = 0; i < 8; ++i) absl::StrAppend(&token, absl::Hex(random(), absl::kZeroPad8));
  return token;
}

void AttachToken(const std::string& token, grpc::ClientContext& context) {
  if (!token.empty()) context.AddMetadata(kHeader, "Bearer " + token);
}

absl::Status DemandToken(const std::string& token, const grpc::ServerContext& context) {
  if (token.empty()) return absl::OkStatus();
  const auto given = context.client_metadata().find(kHeader);
  if (given == context.client_metadata().end()) {
    return absl::UnauthenticatedError("a token is needed; give --token-file or set ROAM_TOKEN");
  }
  const std::string expected = "Bearer " + token;
  if (given->second.size() == expected.size() &&
      CRYPTO_memcmp(given->second.data(), expected.data(), expected.size()) == 0) {
    return absl::OkStatus();
  }
  return absl::UnauthenticatedError("the token is wrong");
}

}  // namespace roam
