#include "envserver/grid/border.h"

#include <algorithm>

namespace roam {
namespace {

constexpr int kMaxDeflections = 4;

// The axis normal to the border that deflects. In the two northern corners this rule picks the
// border crossed second; the thesis's results were obtained with it, and the start lies in one.
int NormalAxis(Point from, Point move, Point target) {
  if (std::abs(target[1]) < 1) return 0;
  if (std::abs(target[0]) < 1) return 1;
  const auto angle_to_x = [](double x, double y) { return std::atan2(std::abs(y), x); };
  return angle_to_x(move[0], move[1]) >=
                 angle_to_x(Sign(target[0]) - from[0], Sign(target[1]) - from[1])
             ? 1
             : 0;
}

}  // namespace

Point DeflectAtBorder(Point from, Point move) {
  Point target = {from[0] + move[0], from[1] + move[1]};
  for (int pass = 0; pass < kMaxDeflections; ++pass) {
    const int normal = NormalAxis(from, move, target);
    const int along = 1 - normal;
    const double border = Sign(target[normal]);

    Point contact{};
    contact[normal] = border;
    contact[along] = from[along] + move[along] * (border - from[normal]) / move[normal];
    if (std::isnan(contact[along]) || std::abs(contact[along]) > 1) {
      contact[along] = std::clamp(from[along], -1.0, 1.0);
    }

    const double heading = Sign(move[along]);
    Point turned{};
    turned[normal] = border * (1 - heading * (target[along] - contact[along]));
    turned[along] = contact[along] + heading * (std::abs(target[normal]) - 1);
    if (InsideSquare(turned)) return turned;

    from = contact;
    move = {turned[0] - contact[0], turned[1] - contact[1]};
    target = turned;
  }
  return from;
}

}  // namespace roam
