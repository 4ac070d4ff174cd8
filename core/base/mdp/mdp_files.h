#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/mdp/named_mdps.h"

namespace roam {

// Reads JSON, a .npy array [state, action, next], or rows of (state, action, next, probability) in
// CSV or .npy, told apart by content. Errors are InvalidArgument and name the file and the place.
absl::StatusOr<FiniteMdp> ParseMdp(std::string_view bytes, const std::string& file_name);

// A named MDP, else a file.
absl::StatusOr<DescribedMdp> LoadMdp(const std::string& name_or_path);

// A checksum of the probabilities and the start, whatever file they came from.
std::string MdpHash(const FiniteMdp& mdp);

// The error for text that is neither.
absl::Status UnknownMdp(const std::string& name_or_path);

}  // namespace roam
