#pragma once

#include <source_location>
#include <stdexcept>
#include <string>
#include <utility>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/base/status.h"

namespace roam {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Fails and ends the test on an error.
inline void Must(const absl::Status& status,
                 std::source_location place = std::source_location::current()) {
  if (status.ok()) return;
  throw std::runtime_error(
      absl::StrCat(place.file_name(), ":", place.line(), ": ", status.ToString()));
}

template <typename T>
T Must(absl::StatusOr<T> result, std::source_location place = std::source_location::current()) {
  Must(result.status(), place);
  return *std::move(result);
}

template <typename Result>
testing::AssertionResult Fails(const Result& result, absl::StatusCode code, std::string_view text) {
  const absl::Status status = StatusOf(result);
  if (status.code() == code && status.message().find(text) != std::string_view::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "got " << status << "; expected " << code << " with " << text;
}

template <typename Result>
testing::AssertionResult IsBadInput(const Result& result, std::string_view text) {
  return Fails(result, absl::StatusCode::kInvalidArgument, text);
}

// Names a parameterised test after its parameter's `name`.
struct ByName {
  template <typename Info>
  std::string operator()(const Info& info) const {
    return info.param.name;
  }
};

}  // namespace roam
