#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"

namespace roam {

// Closes a file descriptor when it goes out of scope.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }

 private:
  int number_;
};

// InvalidArgument if the file cannot be read or is longer than `max_bytes`. Pipes work too.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, int64_t max_bytes);

// Replaces the file so that a crash at any moment leaves either the old or the new content.
absl::Status WriteFileAtomically(const std::filesystem::path& path, std::string_view content);

// Appends, creating the file if need be, and waits for the disk.
absl::Status AppendToFile(const std::filesystem::path& path, std::string_view content);

// What WriteFileAtomically() adds to the name of a file that it has not finished.
inline constexpr std::string_view kUnfinishedSuffix = ".partial";

}  // namespace roam
