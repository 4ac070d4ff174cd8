#include "core/base/image/lettering.h"

#include <algorithm>
#include <array>
#include <numbers>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>

#include <fontconfig/fontconfig.h>
#include <gd.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/image/fonts.h"

namespace roam {
namespace {

constexpr double kPointsPerLinePixel = 0.64;
constexpr char32_t kLastDrawable = 0xFFFF;  // libgd reads at most three bytes a character.
constexpr size_t kMostCharacters = 400;     // More than any picture has room for.

struct Character {
  std::string_view bytes;
  char32_t code = 0;
};

// A byte that is no part of a character stands for itself.
std::vector<Character> Decode(std::string_view text) {
  std::vector<Character> characters;
  while (!text.empty()) {
    FcChar32 code = static_cast<unsigned char>(text[0]);
    const int length =
        std::max(1, FcUtf8ToUcs4(reinterpret_cast<const FcChar8*>(&text.front()), &code,
                                 static_cast<int>(std::min<size_t>(text.size(), 4))));
    characters.push_back({.bytes = text.substr(0, length), .code = code});
    text.remove_prefix(length);
  }
  return characters;
}

// Consecutive characters of one font, as libgd takes them.
struct Run {
  std::string font_file;
  std::string text;
};

std::vector<Run> RunsOf(std::span<const Character> characters) {
  std::vector<Run> runs;
  for (const auto& [bytes, code] : characters) {
    std::optional<std::string> file =
        code >= ' ' && code <= kLastDrawable ? FontFileFor(code) : std::nullopt;
    // libgd reads HTML's entities.
    std::string text(code == '&' ? "&#38;" : bytes);
    if (!file) {
      file = FontFileFor('u');
      text = absl::StrFormat("\\u%04x", static_cast<uint32_t>(code));
    }
    if (runs.empty() || runs.back().font_file != file) runs.push_back({file.value_or(""), ""});
    runs.back().text += text;
  }
  return runs;
}

// Returns how far right the ink reaches. With a null `image` it only measures.
int DrawRun(gdImagePtr image, int x, int y, const Run& run, Font font, int colour = 0,
            bool upward = false) {
  // libgd would do this itself, but not safely between threads.
  [[maybe_unused]] static const int kSetUp = gdFontCacheSetup();
  std::array<int, 8> corners{};
  if (const char* error =
          gdImageStringFT(image, corners.data(), colour, run.font_file.c_str(),
                          kPointsPerLinePixel * static_cast<int>(font),
                          upward ? std::numbers::pi / 2 : 0, x, y, run.text.c_str())) {
    throw std::runtime_error(absl::StrCat("cannot draw text with ", run.font_file, ": ", error));
  }
  return corners[2];
}

// libgd measures only ink, so this sees how far the run pushes a bar.
int Advance(const Run& run, Font font) {
  return DrawRun(nullptr, 0, 0, {run.font_file, run.text + "|"}, font) -
         DrawRun(nullptr, 0, 0, {run.font_file, "|"}, font);
}

int WidthOf(std::span<const Character> characters, Font font) {
  int width = 0;
  for (const Run& run : RunsOf(characters)) width += Advance(run, font);
  return width;
}

// How many of the characters fit, counted from their start or from their end.
size_t CountThatFit(std::span<const Character> characters, int width, Font font, bool from_end) {
  size_t low = 0;
  for (size_t high = std::min(characters.size(), kMostCharacters); low < high;) {
    const size_t count = (low + high + 1) / 2;
    if (WidthOf(from_end ? characters.last(count) : characters.first(count), font) <= width) {
      low = count;
    } else {
      high = count - 1;
    }
  }
  return low;
}

std::string Join(std::span<const Character> characters) {
  return absl::StrJoin(characters, "",
                       [](std::string* out, const Character& each) { out->append(each.bytes); });
}

}  // namespace

int TextWidth(std::string_view text, Font font) { return WidthOf(Decode(text), font); }

std::vector<std::string> FitText(std::string_view text, int width, int lines, Font font) {
  constexpr std::string_view kEllipsis = "\u2026";
  const std::vector<Character> characters = Decode(text);
  std::span<const Character> rest = characters;
  std::vector<std::string> fitted;
  for (size_t count = 0; (count = CountThatFit(rest, width, font, false)) < rest.size();) {
    if (std::ssize(fitted) + 1 == lines) {
      const int half = (width - TextWidth(kEllipsis, font)) / 2;
      fitted.push_back(absl::StrCat(Join(rest.first(CountThatFit(rest, half, font, false))),
                                    kEllipsis,
                                    Join(rest.last(CountThatFit(rest, half, font, true)))));
      return fitted;
    }
    // Between words, unless that leaves the line half empty.
    size_t end = count;
    while (end > count / 2 && rest[end].code != ' ') --end;
    if (end > count / 2) count = end;
    fitted.push_back(Join(rest.first(count)));
    rest = rest.subspan(count + (rest[count].code == ' ' ? 1 : 0));
  }
  fitted.push_back(Join(rest));
  return fitted;
}

void DrawText(gdImageStruct* image, int x, int y, std::string_view text, Font font, int colour,
              bool upward) {
  const int ascent = static_cast<int>(font) * 4 / 5;
  int along = 0;
  for (const Run& run : RunsOf(Decode(text))) {
    DrawRun(image, x + (upward ? ascent : along), y + (upward ? -along : ascent), run, font, colour,
            upward);
    along += Advance(run, font);
  }
}

}  // namespace roam
