#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace roam {

// A file of configs/, built into the binary.
struct Preset {
  std::string_view name;
  std::string_view text;

  // The comment on the first line.
  std::string_view Summary() const;
};

std::span<const Preset> Presets();
std::vector<std::string> PresetNames();
// Null if there is none.
const Preset* FindPreset(std::string_view name);

}  // namespace roam
