#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace roam {

// A user's text in quotes, for a message: control characters escaped, long text cut short.
std::string Quoted(std::string_view text);

// The text with control characters other than line breaks replaced, safe to send to a terminal.
std::string Printable(std::string_view text);

bool IsUtf8(std::string_view text);

// A text file's bytes as UTF-8, without a byte order mark. InvalidArgument on damaged UTF-16.
absl::StatusOr<std::string> DecodeText(std::string_view bytes);

// The option that `word` is most likely a slip for, if any is close.
std::optional<std::string> Nearest(std::string_view word, std::span<const std::string> options);

// "did you mean 'x'?" if an option is close, else "expected one of a, b, c".
std::string Suggestion(std::string_view word, std::span<const std::string> options);

// "1 actor", "3 actors".
std::string Counted(int64_t count, std::string_view noun);

// "512 MB", "3.2 GB".
std::string ByteSize(double bytes);

}  // namespace roam
