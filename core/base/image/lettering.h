#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

struct gdImageStruct;  // NOLINT(readability-identifier-naming): libgd's.

// Text in pictures. It is UTF-8, and a character that no font has is drawn as its code point, so
// that different texts look different.

namespace roam {

// The height of a line, in pixels.
enum class Font : uint8_t { kSmall = 13, kLarge = 16 };

// In pixels.
int TextWidth(std::string_view text, Font font = Font::kSmall);

// The text in at most `lines` lines of at most `width` pixels. If that is too little, an ellipsis
// stands for its middle.
std::vector<std::string> FitText(std::string_view text, int width, int lines = 1,
                                 Font font = Font::kSmall);

// (x, y) is the top left corner of the line, before it is turned to read upward.
void DrawText(gdImageStruct* image, int x, int y, std::string_view text, Font font, int colour,
              bool upward);

}  // namespace roam
