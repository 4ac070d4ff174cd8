#include "launch/security.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/status.h"
#include "core/base/system/files.h"
#include "core/base/system/machine.h"

namespace roam {
namespace {

constexpr int64_t kLargestFile = 1'000'000;

absl::StatusOr<std::string> LoadToken(const std::string& file) {
  absl::StatusOr<std::string> token =
      file.empty() ? Variable(kTokenVariable) : ReadFile(file, kLargestFile);
  ROAM_RETURN_IF_ERROR(InContext("--token-file", token.status()));
  if (file.empty() && token->empty()) return token;
  absl::StripAsciiWhitespace(&*token);
  ROAM_RETURN_IF_ERROR(InContext(file.empty() ? kTokenVariable : file, CheckTokenForm(*token)));
  return token;
}

absl::StatusOr<std::string> LoadPem(const char* flag, const std::string& file, const char* kind) {
  if (file.empty()) return "";
  absl::StatusOr<std::string> text = ReadFile(file, kLargestFile);
  ROAM_RETURN_IF_ERROR(InContext(flag, text.status()));
  if (absl::StrContains(*text, absl::StrCat(kind, "-----"))) return text;
  return BadInput(flag, ": ", file, " holds no ", absl::AsciiStrToLower(kind), " in PEM form");
}

}  // namespace

absl::Status CheckRoles(const SecurityFlags& flags, Roles roles) {
  const bool has_identity = !flags.certificate_file.empty();
  const bool has_authority = !flags.authority_file.empty();
  if (has_identity == flags.key_file.empty())
    return BadInput("--tls-cert and --tls-key go together");
  if (flags.mutual && roles.listens && !(has_identity && has_authority)) {
    return BadInput("--mtls needs --tls-cert, --tls-key and --tls-ca");
  }
  if (roles.listens && has_authority && !has_identity)
    return BadInput("listening with TLS needs --tls-cert and --tls-key");
  if (roles.dials && !has_authority &&
      (has_identity || flags.mutual || !flags.server_name.empty())) {
    return BadInput("dialling with TLS needs --tls-ca");
  }
  return absl::OkStatus();
}

absl::StatusOr<Security> LoadSecurity(const SecurityFlags& flags, Roles roles) {
  ROAM_RETURN_IF_ERROR(CheckRoles(flags, roles));
  Security security{.server_name = flags.server_name, .mutual = flags.mutual};
  ROAM_ASSIGN_OR_RETURN(security.token, LoadToken(flags.token_file));
  ROAM_ASSIGN_OR_RETURN(security.certificate,
                        LoadPem("--tls-cert", flags.certificate_file, "CERTIFICATE"));
  ROAM_ASSIGN_OR_RETURN(security.key, LoadPem("--tls-key", flags.key_file, "PRIVATE KEY"));
  ROAM_ASSIGN_OR_RETURN(security.authority,
                        LoadPem("--tls-ca", flags.authority_file, "CERTIFICATE"));
  return security;
}

std::map<std::string, std::string> SecurityVariables(const std::string& token,
                                                     const SecurityFlags& tls) {
  const auto path = [](const std::string& file) {
    return file.empty() ? "" : std::filesystem::absolute(file).string();
  };
  return {{kTokenVariable, token},
          {kTokenFileVariable, ""},
          {kCertificateVariable, path(tls.certificate_file)},
          {kKeyVariable, path(tls.key_file)},
          {kAuthorityVariable, path(tls.authority_file)},
          {kServerNameVariable, tls.server_name},
          {kMutualVariable, tls.mutual ? "1" : ""}};
}

}  // namespace roam
