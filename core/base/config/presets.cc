#include "core/base/config/presets.h"

#include <algorithm>

#include "absl/strings/strip.h"

namespace roam {

std::string_view Preset::Summary() const {
  return absl::StripPrefix(text.substr(0, text.find('\n')), "# ");
}

std::span<const Preset> Presets() {
  static const std::vector<Preset> kPresets = {
#include "presets.inc"
  };
  return kPresets;
}

std::vector<std::string> PresetNames() {
  std::vector<std::string> names;
  for (const Preset& preset : Presets()) names.emplace_back(preset.name);
  return names;
}

const Preset* FindPreset(std::string_view name) {
  const auto found = std::ranges::find(Presets(), name, &Preset::name);
  return found == Presets().end() ? nullptr : &*found;
}

}  // namespace roam
