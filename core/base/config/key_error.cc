#include "core/base/config/key_error.h"

#include "absl/strings/cord.h"
#include "core/base/status.h"

namespace roam {
namespace {

constexpr std::string_view kPayloadName = "roam/key";

}  // namespace

std::string ChildKey(std::string_view parent, std::string_view name) {
  return absl::StrCat(parent, parent.empty() ? "" : ".", name);
}

std::string ChildKey(std::string_view parent, size_t index) {
  return absl::StrCat(parent, "[", index, "]");
}

absl::Status KeyError(std::string_view key, std::string_view problem) {
  return Blame(key, BadInput(key, key.empty() ? "" : ": ", problem));
}

std::optional<std::string> BlamedKey(const absl::Status& status) {
  const std::optional<absl::Cord> payload = status.GetPayload(kPayloadName);
  if (!payload) return std::nullopt;
  return std::string(*payload);
}

absl::Status Blame(std::string_view key, absl::Status status) {
  status.SetPayload(kPayloadName, absl::Cord(key));
  return status;
}

}  // namespace roam
