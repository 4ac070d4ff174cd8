#include "learner/run/heatmap.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/image/canvas.h"

namespace roam {
namespace {

constexpr int kMaxColumns = 5;
// In pixels.
constexpr int kPlot = 280;
constexpr int kLine = static_cast<int>(Font::kSmall);
constexpr int kGap = 5;
constexpr int kLeastMargin = 56;
constexpr int kCaption = 48;
constexpr int kAxis = 36;
constexpr int kTitle = 36;
constexpr int kLegend = 150;
constexpr int kDecades = 3;

constexpr int kNeverColour = Rgb(12, 8, 24);

// Five stops of the viridis colour map, for `level` in [0, 1].
int Colour(double level) {
  constexpr std::array<std::array<double, 3>, 5> kStops = {
      {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
  const double position = std::clamp(level, 0.0, 1.0) * (kStops.size() - 1);
  const size_t below = std::min(static_cast<size_t>(position), kStops.size() - 2);
  const auto channel = [&](size_t c) {
    return static_cast<int>(
        std::lerp(kStops[below][c], kStops[below + 1][c], position - static_cast<double>(below)));
  };
  return Rgb(channel(0), channel(1), channel(2));
}

// For an axis's start, middle and end, with the digits that it takes to tell them apart.
std::array<std::string, 3> TickLabels(const EnvSpec& spec, const HeatmapAxis& axis) {
  const double origin = spec.OriginOf(axis.feature);
  const Interval range{.low = axis.range.low + origin, .high = axis.range.high + origin};
  std::array<std::string, 3> labels;
  for (int digits = 3; digits <= std::numeric_limits<double>::max_digits10; ++digits) {
    labels = {absl::StrFormat("%.*g", digits, range.low),
              absl::StrFormat("%.*g", digits, range.middle()),
              absl::StrFormat("%.*g", digits, range.high)};
    if (labels[0] != labels[1] && labels[1] != labels[2]) break;
  }
  return labels;
}

// Room for the vertical axis's ticks and, left of them, its name.
int LeftMargin(const EnvSpec& spec, const HeatmapSpec& grid) {
  int margin = kLeastMargin;
  for (const std::string& label : TickLabels(spec, grid.vertical)) {
    margin = std::max(margin, TextWidth(label) + kLine + 4 * kGap);
  }
  return margin;
}

class Figure {
 public:
  Figure(const EnvSpec& spec, const HeatmapSpec& grid, std::span<const HeatmapPanel> panels)
      : spec_(spec),
        grid_(grid),
        panels_(panels),
        rows_(static_cast<int>(CeilDiv(std::ssize(panels), kMaxColumns))),
        columns_(static_cast<int>(CeilDiv(std::ssize(panels), rows_))),
        margin_(LeftMargin(spec, grid)),
        canvas_(columns_ * (margin_ + kPlot) + kLegend,
                kTitle + rows_ * (kCaption + kPlot + kAxis)) {
    for (const HeatmapPanel& panel : panels) {
      ForEachBin([&](int column, int row) {
        largest_share_ = std::max(largest_share_, panel.visitation.Share(column, row));
      });
    }
  }

  absl::StatusOr<std::string> Draw(const std::string& title) {
    const int width = columns_ * (margin_ + kPlot);
    canvas_.Text(margin_, kTitle / 3, Canvas::kLeft,
                 FitText(title, width - margin_ + kLegend - kGap, 1, Font::kLarge)[0],
                 Font::kLarge);
    for (int i = 0; i < std::ssize(panels_); ++i) {
      left_ = margin_ + i % columns_ * (margin_ + kPlot);
      top_ = kTitle + kCaption + i / columns_ * (kCaption + kPlot + kAxis);
      DrawCells(panels_[i]);
      DrawCaption(panels_[i]);
      DrawAxes();
    }
    DrawLegend(width + 28, kTitle + kCaption);
    return canvas_.ToPng();
  }

 private:
  template <typename Visit>
  void ForEachBin(const Visit& visit) const {
    for (int row = 0; row < grid_.vertical.bins; ++row) {
      for (int column = 0; column < grid_.horizontal.bins; ++column) visit(column, row);
    }
  }

  // From a fraction of an axis to a pixel of the present panel.
  int X(double fraction) const { return left_ + Offset(fraction); }
  int Y(double fraction) const {
    return top_ + Offset(grid_.vertical_points_down ? fraction : 1 - fraction);
  }
  static int Offset(double fraction) {
    return static_cast<int>(std::lround(kPlot * std::clamp(fraction, 0.0, 1.0)));
  }
  static double Fraction(const HeatmapAxis& axis, double value) {
    return (value - axis.range.low) / axis.range.length();
  }
  double Level(double share) const { return 1 + std::log10(share / largest_share_) / kDecades; }

  void DrawCells(const HeatmapPanel& panel) {
    const double columns = grid_.horizontal.bins;
    const double rows = grid_.vertical.bins;
    ForEachBin([&](int column, int row) {
      const double share = panel.visitation.Share(column, row);
      canvas_.Fill(X(column / columns), Y(row / rows), X((column + 1) / columns),
                   Y((row + 1) / rows), share > 0 ? Colour(Level(share)) : kNeverColour);
    });
    for (const auto& [horizontal, vertical] : spec_.WallsOf(panel.cmp)) {
      canvas_.Fill(X(Fraction(grid_.horizontal, horizontal.low)),
                   Y(Fraction(grid_.vertical, vertical.low)),
                   X(Fraction(grid_.horizontal, horizontal.high)),
                   Y(Fraction(grid_.vertical, vertical.high)), kWallColour);
    }
  }

  void DrawCaption(const HeatmapPanel& panel) {
    const std::string& name = spec_.cmps[panel.cmp].name;
    if (TextWidth(name, Font::kLarge) <= kPlot) {
      canvas_.Text(X(0.5), top_ - 36, Canvas::kCentre, name, Font::kLarge);
    } else {
      constexpr int kWidth = kPlot + 4 * kGap;
      std::vector<std::string> lines = FitText(name, kWidth, 2);
      // What was left out may be all that tells two names apart.
      if (absl::StrContains(lines.back(), "\u2026")) {
        lines = FitText(absl::StrCat("CMP ", panel.cmp, ": ", name), kWidth, 2);
      }
      int y = top_ - 19 - kLine * static_cast<int>(lines.size());
      for (const std::string& line : lines) {
        canvas_.Text(X(0.5), std::exchange(y, y + kLine), Canvas::kCentre, line);
      }
    }
    canvas_.Text(X(0.5), top_ - 17, Canvas::kCentre,
                 absl::StrFormat("discretised entropy %.2f", panel.visitation.MeanEntropy()));
  }

  void DrawAxes() {
    const std::array<std::string, 3> across = TickLabels(spec_, grid_.horizontal);
    const std::array<std::string, 3> upward = TickLabels(spec_, grid_.vertical);
    // The ticks at the ends keep within the plot's sides, clear of the other axis's.
    for (const Canvas::Align tick : {Canvas::kLeft, Canvas::kCentre, Canvas::kRight}) {
      const double fraction = static_cast<int>(tick) / 2.0;
      canvas_.Text(X(fraction), top_ + kPlot + kGap, tick, across[tick]);
      canvas_.Text(left_ - kGap, std::clamp(Y(fraction) - kLine / 2, top_, top_ + kPlot - kLine),
                   Canvas::kRight, upward[tick]);
    }
    canvas_.Text(X(0.5), top_ + kPlot + kGap + kLine + 1, Canvas::kCentre,
                 FitText(spec_.features[grid_.horizontal.feature], kPlot)[0]);
    canvas_.TextUpward(left_ - margin_ + 2 * kGap, Y(0.5),
                       FitText(spec_.features[grid_.vertical.feature], kPlot)[0]);
  }

  void DrawLegend(int left, int top) {
    constexpr int kWidth = 16;
    constexpr int kHeight = kPlot - 56;
    canvas_.Text(left, top - 22, Canvas::kLeft, "share of visits");
    for (int y = 0; y < kHeight; ++y) {
      canvas_.Fill(left, top + y, left + kWidth, top + y + 1, Colour(1 - 1.0 * y / kHeight));
    }
    for (int decade = 0; decade <= kDecades; ++decade) {
      canvas_.Text(left + kWidth + 6, top + decade * kHeight / kDecades - 6, Canvas::kLeft,
                   absl::StrFormat("%.3g%%%s", 100 * largest_share_ * std::pow(10, -decade),
                                   decade == kDecades ? " or less" : ""));
    }
    int y = top + kHeight + 18;
    for (const auto& [colour, meaning] :
         {std::pair(kNeverColour, "never"), {kWallColour, "wall"}}) {
      canvas_.Fill(left, y, left + kWidth, y + kWidth, colour);
      canvas_.Text(left + kWidth + 6, y + 1, Canvas::kLeft, meaning);
      y += kWidth + 6;
    }
  }

  const EnvSpec& spec_;
  const HeatmapSpec& grid_;
  std::span<const HeatmapPanel> panels_;
  int rows_;
  int columns_;
  int margin_;
  Canvas canvas_;
  double largest_share_ = 0;
  int left_ = 0;
  int top_ = 0;
};

}  // namespace

absl::StatusOr<std::string> DrawHeatmap(const std::string& title, const EnvSpec& spec,
                                        const HeatmapSpec& grid,
                                        std::span<const HeatmapPanel> panels) {
  const std::string subset =
      panels.size() < spec.cmps.size()
          ? absl::StrCat(" (", panels.size(), " of ", spec.cmps.size(), " CMPs)")
          : "";
  return Figure(spec, grid, panels).Draw(title + subset);
}

}  // namespace roam
