#include "core/rpc/status.h"

#include <string>

#include <grpcpp/client_context.h>
#include <grpcpp/server_context.h>

#include "core/base/config/key_error.h"

namespace roam {
namespace {

constexpr const char* kKeyMetadata = "roam-key-bin";
// A status travels in headers, which most clients limit to 8 kB after escaping.
constexpr size_t kLongestMessage = 2000;

}  // namespace

grpc::Status ToGrpc(const absl::Status& status, grpc::ServerContext& context) {
  if (const auto key = BlamedKey(status)) {
    context.AddTrailingMetadata(kKeyMetadata, key->substr(0, kLongestMessage / 4));
  }
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kLongestMessage))};
}

absl::Status FromGrpc(const grpc::Status& status, const grpc::ClientContext& context) {
  absl::Status result(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  if (status.error_code() != grpc::StatusCode::INVALID_ARGUMENT) return result;
  const auto& metadata = context.GetServerTrailingMetadata();
  const auto key = metadata.find(kKeyMetadata);
  if (key == metadata.end()) return result;
  return Blame({key->second.data(), key->second.size()}, std::move(result));
}

}  // namespace roam
