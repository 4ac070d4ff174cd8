#pragma once

#include <optional>
#include <string>

namespace roam {

// The path of a font with a glyph for `character`: roam's own, DejaVu Sans, or else one that is
// installed on this machine. Any thread may call it.
std::optional<std::string> FontFileFor(char32_t character);

}  // namespace roam
