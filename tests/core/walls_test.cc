// CMPs that have the same walls share them, in memory, on the wire and on disk.

#include <nlohmann/json.hpp>

#include "core/base/env/spec_json.h"
#include "core/base/json.h"
#include "core/rpc/messages.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

constexpr int kSide = 40;
constexpr int kPillars = kSide * kSide / 4;

// Two entries on a map of pillars, with another map between them.
EnvSpec Pillars(int bins) {
  std::vector<std::string> map(kSide, std::string(kSide, '.'));
  for (int row = 0; row < kSide; row += 2) {
    for (int column = 0; column < kSide; column += 2) map[row][column] = '#';
  }
  const Json ranged = {{"slope", {{"direction", {0, 360}}}}, {"bins", bins}};
  const Json other = {{"map", {".#", ".."}}};
  const Json env = {{"type", "slope-grid"}, {"map", map}, {"cmps", {ranged, other, ranged}}};
  return Must(LocalEnvs().Describe(env.dump()));
}

TEST(Walls, CostNothingForMoreBins) {
  const EnvSpec few = Pillars(1);
  const EnvSpec many = Pillars(101);
  size_t stored = 0;
  for (int cmp = 0; cmp < std::ssize(many.cmps); ++cmp) {
    stored += many.cmps[cmp].walls.size();
    EXPECT_EQ(many.WallsOf(cmp).size(), cmp == 101 ? 1 : kPillars);
  }
  EXPECT_EQ(stored, kPillars + 1);
  EXPECT_LT(SpecToJson(many).size() - SpecToJson(few).size(), 200 * 500);
  EXPECT_LT(ToProto(many).ByteSizeLong() - ToProto(few).ByteSizeLong(), 200 * 200);
  EXPECT_EQ(Must(SpecFromJson(SpecToJson(many))), many);
  EXPECT_EQ(Must(FromProto(ToProto(many))), many);
}

TEST(Walls, MayBeRepeatedByAServerOrAFile) {
  const EnvSpec shared = Pillars(3);
  EnvSpec repeated = shared;
  for (int cmp = 0; cmp < std::ssize(shared.cmps); ++cmp) {
    repeated.cmps[cmp].walls = shared.WallsOf(cmp);
    repeated.cmps[cmp].walls_of.reset();
  }
  EXPECT_EQ(Must(FromProto(ToProto(repeated))), shared);
  EXPECT_EQ(Must(SpecFromJson(SpecToJson(repeated))), shared);
}

TEST(Walls, AreSharedOnlyWithAnEarlierCmpThatListsThem) {
  for (const int owner : {-1, 1, 2, 3, 99}) {
    v1::EnvSpec message = ToProto(Pillars(3));
    message.mutable_cmps(2)->set_walls_of(owner);
    EXPECT_TRUE(IsBadInput(FromProto(message), "that an earlier CMP lists")) << owner;
  }
}

TEST(Walls, OfAStoredSpecStayShared) {
  const EnvSpec stored =
      Must(SpecFromJson(Contents(SourcePath("tests/data/spec-shared-walls.json"))));
  EXPECT_THAT(stored.WallsOf(1), ElementsAre(Wall{{0, 1}, {-1, 0}}));
  EXPECT_EQ(SpecDifference(stored, Must(LocalEnvs().Describe(stored.settings))), std::nullopt);
}

}  // namespace
}  // namespace roam
