#include "learner/run/heatmap.h"

#include <set>

#include <gd.h>

#include "core/base/image/canvas.h"
#include "core/base/image/fonts.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

using Image = std::unique_ptr<gdImage, void (*)(gdImagePtr)>;

class HeatmapTest : public testing::Test {
 protected:
  std::string Png(int cmp = 0) const {
    const std::vector<HeatmapPanel> panels = {{.cmp = cmp, .visitation = Visitation(grid_)}};
    return Must(DrawHeatmap("title", spec_, grid_, panels));
  }

  Image Pixels() const {
    std::string png = Png();
    return {gdImageCreateFromPngPtr(static_cast<int>(png.size()), png.data()), gdImageDestroy};
  }

  EnvSpec spec_ = World(kSmallSlope).spec;
  HeatmapSpec grid_ = spec_.heatmap.value_or(HeatmapSpec());
};

TEST_F(HeatmapTest, DifferentNamesLookDifferent) {
  const std::vector<std::string> names = {"лес", "луг", "δάση", "λόφο", "北坡",  "南坡",
                                          "🌲",  "🌋",  "??",   "&lt;", "&#60;", "<"};
  std::set<std::string> pictures;
  for (const std::string& name : names) {
    spec_.cmps[0].name = name;
    pictures.insert(Png());
  }
  EXPECT_EQ(pictures.size(), names.size());

  const std::string padding(200, 'x');
  spec_.cmps[0].name = padding + "a" + padding;
  spec_.cmps[1].name = padding + "b" + padding;
  EXPECT_TRUE(Png(0) != Png(1));
}

TEST(Lettering, HasGreekAndCyrillicOnAnyMachine) {
  EXPECT_EQ(FontFileFor(U'ж'), FontFileFor(U'a'));
  EXPECT_EQ(FontFileFor(U'λ'), FontFileFor(U'a'));
  // These two have the same shape.
  EXPECT_EQ(TextWidth("\u043e\u043e\u043e"), TextWidth("ooo"));
}

TEST(Lettering, BreaksBetweenWordsAndThenLeavesOutTheMiddle) {
  EXPECT_THAT(FitText("ветер слева", TextWidth("ветер сле"), 2), ElementsAre("ветер", "слева"));
  const std::string line = FitText("начало " + std::string(500, '-') + " конец", 120)[0];
  EXPECT_THAT(line,
              AllOf(testing::StartsWith("начало"), HasSubstr("…"), testing::EndsWith("конец")));
  EXPECT_LE(TextWidth(line), 122);
}

TEST_F(HeatmapTest, TheVerticalAxisNameKeepsClearOfWideTicks) {
  grid_.vertical.range = {.low = -1234.5, .high = -1234.25};
  std::string& name = spec_.features[grid_.vertical.feature];
  name = "";
  const Image without = Pixels();
  name = std::string(40, 'H');
  const Image with = Pixels();
  int inked = 0;
  for (int y = 0; y < gdImageSY(with); ++y) {
    for (int x = 0; x + 1 < gdImageSX(with); ++x) {
      if (gdImageTrueColorPixel(with, x, y) == gdImageTrueColorPixel(without, x, y)) continue;
      ++inked;
      ASSERT_EQ(gdImageTrueColorPixel(without, x, y), kPaperColour) << x << ", " << y;
      ASSERT_EQ(gdImageTrueColorPixel(without, x + 1, y), kPaperColour) << x << ", " << y;
    }
  }
  EXPECT_GT(inked, 200);
}

}  // namespace
}  // namespace roam
