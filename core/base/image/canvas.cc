#include "core/base/image/canvas.h"

#include <algorithm>
#include <new>

#include <gd.h>

namespace roam {
namespace {

using Image = std::unique_ptr<gdImage, void (*)(gdImagePtr)>;

constexpr int kInk = Rgb(30, 30, 30);

Image Own(gdImagePtr image) {
  if (image == nullptr) throw std::bad_alloc();
  return {image, gdImageDestroy};
}

// Without dithering, which would flicker and triple the file.
Image WithPalette(gdImagePtr image) {
  return Own(gdImageCreatePaletteFromTrueColor(image, /*ditherFlag=*/0, gdMaxColors));
}

template <typename Encode>
absl::StatusOr<std::string> Encoded(const Encode& encode) {
  int size = 0;
  const std::unique_ptr<void, void (*)(void*)> data(encode(&size), gdFree);
  if (data == nullptr) return absl::InternalError("could not encode a picture");
  return std::string(static_cast<const char*>(data.get()), size);
}

}  // namespace

Canvas::Canvas(int width, int height) : image_(Own(gdImageCreateTrueColor(width, height))) {
  Fill(0, 0, width, height, kPaperColour);
}

void Canvas::Fill(int x0, int y0, int x1, int y1, int colour) {
  if (x0 == x1 || y0 == y1) return;
  gdImageFilledRectangle(image_.get(), std::min(x0, x1), std::min(y0, y1), std::max(x0, x1) - 1,
                         std::max(y0, y1) - 1, colour);
}

void Canvas::Line(Pixel from, Pixel to, int colour) {
  gdImageLine(image_.get(), from.x, from.y, to.x, to.y, colour);
}

void Canvas::Disc(Pixel centre, int diameter, int colour) {
  gdImageFilledEllipse(image_.get(), centre.x, centre.y, diameter, diameter, colour);
}

void Canvas::Triangle(const std::array<Pixel, 3>& corners, int colour) {
  std::array<gdPoint, 3> points{};
  std::ranges::transform(corners, points.begin(), [](Pixel p) { return gdPoint{p.x, p.y}; });
  gdImageFilledPolygon(image_.get(), points.data(), points.size(), colour);
}

void Canvas::Paste(const Picture& picture, Pixel top_left, int side) {
  const Image source = Own(gdImageCreateTrueColor(picture.width, picture.height));
  const uint8_t* rgb = picture.pixels.data();
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x, rgb += 3) {
      gdImageTrueColorPixel(source, x, y) = Rgb(rgb[0], rgb[1], rgb[2]);
    }
  }
  const int longer = std::max(picture.width, picture.height);
  const int width = picture.width * side / longer;
  const int height = picture.height * side / longer;
  (longer > side ? gdImageCopyResampled : gdImageCopyResized)(
      image_.get(), source.get(), top_left.x + (side - width) / 2, top_left.y + (side - height) / 2,
      0, 0, width, height, picture.width, picture.height);
}

void Canvas::Text(int x, int y, Align align, std::string_view text, Font font) {
  DrawText(image_.get(), x - TextWidth(text, font) * align / 2, y, text, font, kInk,
           /*upward=*/false);
}

void Canvas::TextUpward(int x, int centre_y, std::string_view text) {
  DrawText(image_.get(), x, centre_y + TextWidth(text) / 2, text, Font::kSmall, kInk,
           /*upward=*/true);
}

Picture Canvas::ToPicture() const {
  Picture picture{.width = gdImageSX(image_), .height = gdImageSY(image_), .pixels = {}};
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      const int colour = gdImageTrueColorPixel(image_, x, y);
      picture.pixels.push_back(gdTrueColorGetRed(colour));
      picture.pixels.push_back(gdTrueColorGetGreen(colour));
      picture.pixels.push_back(gdTrueColorGetBlue(colour));
    }
  }
  return picture;
}

absl::StatusOr<std::string> Canvas::ToPng() const {
  return Encoded([&](int* size) { return gdImagePngPtr(image_.get(), size); });
}

absl::StatusOr<std::string> Canvas::ToGifStart() const {
  return Encoded([&](int* size) {
    return gdImageGifAnimBeginPtr(WithPalette(image_.get()).get(), size, /*GlobalCM=*/0,
                                  /*Loops=*/0);
  });
}

absl::StatusOr<std::string> Canvas::ToGifFrame(int centiseconds) const {
  return Encoded([&](int* size) {
    return gdImageGifAnimAddPtr(WithPalette(image_.get()).get(), size, /*LocalCM=*/1, 0, 0,
                                centiseconds, gdDisposalNone, /*previm=*/nullptr);
  });
}

absl::StatusOr<std::string> Canvas::GifEnd() { return Encoded(gdImageGifAnimEndPtr); }

}  // namespace roam
