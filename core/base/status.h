#pragma once

#include <exception>
#include <new>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

#define ROAM_RETURN_IF_ERROR(expression)                              \
  do {                                                                \
    if (absl::Status roam_status = (expression); !roam_status.ok()) { \
      return roam_status;                                             \
    }                                                                 \
  } while (false)

#define ROAM_JOIN_EXPANDED(a, b) a##b
#define ROAM_JOIN(a, b) ROAM_JOIN_EXPANDED(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ROAM_ASSIGN_OR_RETURN(target, ...)                                                        \
  auto ROAM_JOIN(roam_result_, __LINE__) = (__VA_ARGS__);                                         \
  if (!ROAM_JOIN(roam_result_, __LINE__).ok()) return ROAM_JOIN(roam_result_, __LINE__).status(); \
  target = *std::move(ROAM_JOIN(roam_result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace roam {

// An error that the user can mend by changing the input. The command exits with code 2.
template <typename... Parts>
absl::Status BadInput(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

inline absl::Status Interrupted() { return absl::CancelledError("interrupted"); }

// The same error, its message led by "context: ".
inline absl::Status InContext(absl::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

// Calls `body`, which returns a status or a StatusOr, and turns what a library throws into one.
template <typename Body>
auto Catching(absl::string_view library, Body&& body) -> decltype(body()) {
  try {
    return std::forward<Body>(body)();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(absl::StrCat(library, " ran out of memory"));
  } catch (const std::exception& error) {
    const absl::string_view what = error.what();
    return absl::InternalError(absl::StrCat(library, ": ", what.substr(0, what.find('\n'))));
  }
}

}  // namespace roam
