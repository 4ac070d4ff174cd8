#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "core/rpc/security.h"
#include "launch/flags.h"

namespace roam {

inline constexpr const char* kTokenVariable = "ROAM_TOKEN";
inline constexpr const char* kTokenFileVariable = "ROAM_TOKEN_FILE";
inline constexpr const char* kCertificateVariable = "ROAM_TLS_CERT";
inline constexpr const char* kKeyVariable = "ROAM_TLS_KEY";
inline constexpr const char* kAuthorityVariable = "ROAM_TLS_CA";
inline constexpr const char* kServerNameVariable = "ROAM_TLS_NAME";
inline constexpr const char* kMutualVariable = "ROAM_MTLS";

struct Roles {
  bool listens = false;
  bool dials = false;
};

// Reads the files. InvalidArgument on a bad one, and on TLS settings that would leave one of the
// process's roles unencrypted without the user knowing.
absl::StatusOr<Security> LoadSecurity(const SecurityFlags& flags, Roles roles);

// That last check alone, for a role that a process takes on later.
absl::Status CheckRoles(const SecurityFlags& flags, Roles roles);

// The environment variables that give a child process these settings, and no others.
std::map<std::string, std::string> SecurityVariables(const std::string& token,
                                                     const SecurityFlags& tls = {});

}  // namespace roam
