#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/image/lettering.h"
#include "core/base/image/picture.h"

namespace roam {

constexpr int Rgb(int red, int green, int blue) { return (red * 256 + green) * 256 + blue; }

inline constexpr int kPaperColour = Rgb(255, 255, 255);
inline constexpr int kWallColour = Rgb(200, 200, 205);

struct Pixel {
  int x;
  int y;
};

// Shapes and text on white paper, by libgd. What falls outside is cut off.
class Canvas {
 public:
  // How much of a text lies left of its anchor, in halves.
  enum Align : uint8_t { kLeft = 0, kCentre = 1, kRight = 2 };

  Canvas(int width, int height);

  // The second corner is excluded.
  void Fill(int x0, int y0, int x1, int y1, int colour);
  void Line(Pixel from, Pixel to, int colour);
  void Disc(Pixel centre, int diameter, int colour);
  void Triangle(const std::array<Pixel, 3>& corners, int colour);
  // Scales the picture to fit the square, and centres it there.
  void Paste(const Picture& picture, Pixel top_left, int side);

  // `y` is the top of the line, and for upward text `x` is.
  void Text(int x, int y, Align align, std::string_view text, Font font = Font::kSmall);
  void TextUpward(int x, int centre_y, std::string_view text);

  Picture ToPicture() const;
  absl::StatusOr<std::string> ToPng() const;

  // An endlessly repeating GIF is a start, frames of one size, and an end.
  absl::StatusOr<std::string> ToGifStart() const;
  absl::StatusOr<std::string> ToGifFrame(int centiseconds) const;
  static absl::StatusOr<std::string> GifEnd();

 private:
  std::unique_ptr<gdImageStruct, void (*)(gdImageStruct*)> image_;
};

}  // namespace roam
