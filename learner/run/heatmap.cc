#include "learner/run/heatmap.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/base/image/canvas.h"

namespace roam {
namespace {

constexpr int kMaxColumns = 5;
// In pixels.
constexpr int kPlot = 280;
constexpr int kLeftMargin = 56;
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

class Figure {
 public:
  Figure(const EnvSpec& spec, const HeatmapSpec& grid, std::span<const HeatmapPanel> panels)
      : spec_(spec),
        grid_(grid),
        panels_(panels),
        rows_(static_cast<int>(CeilDiv(std::ssize(panels), kMaxColumns))),
        columns_(static_cast<int>(CeilDiv(std::ssize(panels), rows_))),
        canvas_(columns_ * (kLeftMargin + kPlot) + kLegend,
                kTitle + rows_ * (kCaption + kPlot + kAxis)) {
    for (const HeatmapPanel& panel : panels) {
      ForEachBin([&](int column, int row) {
        largest_share_ = std::max(largest_share_, panel.visitation.Share(column, row));
      });
    }
  }

  absl::StatusOr<std::string> Draw(const std::string& title) {
    canvas_.Text(kLeftMargin, kTitle / 3, Canvas::kLeft, title, Canvas::kLarge);
    for (int i = 0; i < std::ssize(panels_); ++i) {
      left_ = kLeftMargin + i % columns_ * (kLeftMargin + kPlot);
      top_ = kTitle + kCaption + i / columns_ * (kCaption + kPlot + kAxis);
      DrawCells(panels_[i]);
      DrawCaption(panels_[i]);
      DrawAxes();
    }
    DrawLegend(columns_ * (kLeftMargin + kPlot) + 28, kTitle + kCaption);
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
    const Canvas::Font font =
        std::ssize(name) * Canvas::kLarge <= kPlot ? Canvas::kLarge : Canvas::kSmall;
    canvas_.Text(X(0.5), top_ - 36, Canvas::kCentre,
                 name.substr(0, (kPlot + kLeftMargin) / font - 1), font);
    canvas_.Text(X(0.5), top_ - 17, Canvas::kCentre,
                 absl::StrFormat("discretised entropy %.2f", panel.visitation.MeanEntropy()));
  }

  void DrawAxes() {
    for (const double fraction : {0.0, 0.5, 1.0}) {
      const auto label = [&](const Interval& range) {
        return absl::StrFormat("%.3g", std::lerp(range.low, range.high, fraction));
      };
      canvas_.Text(X(fraction), top_ + kPlot + 5, Canvas::kCentre, label(grid_.horizontal.range));
      canvas_.Text(left_ - 5, Y(fraction) - 7, Canvas::kRight, label(grid_.vertical.range));
    }
    canvas_.Text(X(0.5), top_ + kPlot + 19, Canvas::kCentre,
                 spec_.features[grid_.horizontal.feature]);
    canvas_.TextUpward(left_ - 40, Y(0.5), spec_.features[grid_.vertical.feature]);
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
