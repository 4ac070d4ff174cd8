#include <cmath>
#include <numbers>

#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "core/base/formats/bytes.h"
#include "core/base/formats/npz.h"
#include "core/base/formats/table.h"
#include "core/base/json.h"
#include "tests/support/small_run.h"

namespace roam {
namespace {

constexpr int kRows = 60;

class EntropyTest : public SmallRunTest {
 protected:
  using RowText = std::function<std::string(int row, double x, double y)>;

  EntropyTest() {
    Rng rng(3);
    for (double& value : points_) value = std::round(rng.Normal() * 1e4) / 1e4;
  }

  std::string Csv(const std::string& header, const RowText& row) {
    std::string text = header;
    for (int i = 0; i < kRows; ++i)
      text += row(i, Rows(points_, 2, i)[0], Rows(points_, 2, i)[1]) + "\n";
    const std::string file = temp_ / absl::StrCat(++files_, ".csv");
    WriteFile(file, text);
    return file;
  }

  Json Estimate(const std::string& file, const Words& flags = {}) {
    Words words = Roam({"entropy", "--json"});
    words.insert(words.end(), flags.begin(), flags.end());
    words.push_back(file);
    const Outcome outcome = RunToEnd(words);
    EXPECT_EQ(outcome.code, 0) << outcome.errors;
    log_ = outcome.errors;
    return Json::parse(outcome.output);
  }

  double Entropy(const std::string& file, const Words& flags = {}) {
    return Estimate(file, flags).at("entropy");
  }

  std::string Plain() {
    return Csv("x,y\n", [](int, double x, double y) { return absl::StrCat(x, ",", y); });
  }

  std::vector<double> points_ = std::vector<double>(size_t{2} * kRows);
  int files_ = 0;
  std::string log_;
};

TEST_F(EntropyTest, AColumnsUnitAddsItsLogarithmUnlessRaw) {
  const double plain = Entropy(Plain());
  for (const double unit : {1e3, 1e-12, 1e200}) {
    const std::string file = Csv(
        "", [&](int, double x, double y) { return absl::StrFormat("%.17g,%.17g", x, y * unit); });
    EXPECT_NEAR(Entropy(file), plain + std::log(unit), 1e-5);
    if (unit == 1e3) {
      EXPECT_GT(Entropy(file, {"--raw"}), plain + std::log(unit) + 1);
    }
  }
}

TEST_F(EntropyTest, LeavesOutConstantsAndCountersAndSaysSo) {
  const double plain = Entropy(Plain());
  for (const auto& counter : std::vector<std::function<int(int)>>{
           [](int row) { return row; }, [](int row) { return 100 + 10 * row; },
           [](int row) { return row % 20; }, [](int row) { return row + row / 7; }}) {
    const std::string file = Csv("step,x,z,y\n", [&](int row, double x, double y) {
      return absl::StrCat(counter(row), ",", x, ",1.5,", y);
    });
    EXPECT_EQ(Entropy(file), plain);
    EXPECT_THAT(log_, AllOf(HasSubstr("constant column: 'z'"), HasSubstr("row counter: 'step'")));
    EXPECT_EQ(Estimate(file, {"--columns", "step,x"})["dim"], 2);
    EXPECT_EQ(Estimate(file, {"--columns", "x,z", "--raw"})["dim"], 2);
  }
  const std::string scores =
      Csv("", [](int row, double x, double) { return absl::StrCat(row * 7 % 11, ",", x); });
  EXPECT_EQ(Estimate(scores)["dim"], 2);
  ExpectError(Roam({"entropy", Csv("", [](int, double, double) { return "1.5,2"; })}), 2,
              "every row is the same point");
}

TEST_F(EntropyTest, PicksColumnsAmongTextAndGaps) {
  const std::string file = Csv("name,x,y,note\n", [](int row, double x, double y) {
    return absl::StrCat("run a,", x, ",", y, row % 2 == 0 ? ",NaN" : ",");
  });
  EXPECT_EQ(Entropy(file, {"--columns", "x,y"}), Entropy(Plain()));
  EXPECT_EQ(Estimate(file, {"--columns", "1", "--columns", "y"})["columns"],
            Json::array({"x", "y"}));
  ExpectError(Roam({"entropy", file, "--columns", "notes"}), 2, "did you mean 'note'?");
  ExpectError(Roam({"entropy", file, "--columns", "x,1"}), 2, "each column once");
}

TEST_F(EntropyTest, LeavesOutWordsButNotNumbersThatItCannotRead) {
  const auto with = [&](const char* field) {
    return Csv("x,note,y\n", [&](int, double x, double y) { return absl::StrCat(x, field, y); });
  };
  const double plain = Entropy(Plain());
  EXPECT_EQ(Entropy(with(",checked,")), plain);
  EXPECT_THAT(log_, HasSubstr("column of text 'note'"));
  ExpectError(Roam({"entropy", with(",12%,")}), 2, "column 2 is '12%'; expected a number");
}

TEST_F(EntropyTest, ReadsArchivesAndArraysOfEpisodes) {
  const double plain = Entropy(Plain());
  const std::string file = temp_ / "points.npz";
  const std::string_view bytes = AsBytes(points_);
  Must(WriteNpz(file, {{"episodes", "<f8", {3, kRows / 3, 2}, bytes}}));
  EXPECT_EQ(Entropy(file), plain);

  Must(WriteNpz(file, {{"arr_0", "<f8", {10, 2}, bytes.substr(0, 160)},
                       {"arr_1", "<f8", {kRows - 10, 2}, bytes.substr(160)},
                       {"rewards", "<f8", {10}, bytes.substr(0, 80)}}));
  EXPECT_EQ(Entropy(file, {"--array", "arr_*"}), plain);
  EXPECT_EQ(Estimate(file, {"--array", "rewards"})["n"], 10);
  ExpectError(Roam({"entropy", file}), 2,
              "--array must pick; expected one of arr_0, arr_1, rewards");
  ExpectError(Roam({"entropy", file, "--array", "*"}), 2, "'rewards': it has 1 column; expected 2");

  std::string damaged = Contents(file);
  damaged[100] ^= 1;
  WriteFile(file, damaged);
  ExpectError(Roam({"entropy", file, "--array", "arr_0"}), 2, "array 'arr_0': it is damaged");
  WriteFile(file, damaged.substr(0, 200));
  ExpectError(Roam({"entropy", file}), 2, "damaged or cut short");
}

TEST_F(EntropyTest, ReadsWhatCollectWrites) {
  Train("run");
  const std::string data = temp_ / "data";
  Succeed(Roam({"collect", temp_ / "run", "--out", data, "--episodes", "2", "--horizon", "29"}));
  points_.clear();
  for (const char* name : {"/episodes/episode-000000.npz", "/episodes/episode-000001.npz"}) {
    const std::string bytes = Contents(data + name);
    const NpyArray features = Must(Must(NpzReader::Open(bytes)).Read("features"));
    points_.insert(points_.end(), features.values.begin(), features.values.end());
    EXPECT_EQ(Estimate(data + name)["n"], 30);
  }
  ASSERT_EQ(points_.size(), 2 * kRows);
  const std::string file =
      Csv("x,y\n", [](int, double x, double y) { return absl::StrFormat("%.17g,%.17g", x, y); });
  EXPECT_EQ(Estimate(data), Estimate(file));
  EXPECT_EQ(Estimate(data + "/dataset.json", {"--columns", "y"}),
            Estimate(file, {"--columns", "y"}));
  EXPECT_EQ(Estimate(data, {"--array", "actions"})["n"], 58);
  EXPECT_EQ(Estimate(SourcePath("tests/data/dataset-format-1"))["n"], 12);
  ExpectError(Roam({"entropy", temp_ / "run"}), 2, "a folder that roam collect has finished");
}

TEST_F(EntropyTest, ReadsAPipeButNotAnEndlessDevice) {
  const std::string file = Plain();
  const std::string roam = Roam({})[0];
  EXPECT_EQ(Succeed({"/bin/sh", "-c", R"(cat "$1" | "$0" entropy /dev/stdin)", roam, file}),
            Succeed(Roam({"entropy", file})));
  ExpectError(Roam({"entropy", "/dev/zero"}), 2, "/dev/zero is a device");
}

TEST_F(EntropyTest, ScoresAHeapInACornerWithoutTheFloor) {
  const std::string file = Csv("x,y\n", [](int row, double, double) {
    return row < 45 ? "-1,1"
                    : absl::StrCat(-1 + (row % 2) * 0.125 * (row - 44), ",",
                                   1 - (1 - row % 2) * 0.125 * (row - 44));
  });
  // The heap reaches to its nearest outsider, as that one does to the heap. For every other point
  // too, the 40th neighbour lies in the heap.
  double log_radii = 45 * std::log(0.125);
  for (int i = 1; i <= 15; ++i) log_radii += std::log(0.125 * i);
  const auto digamma = [](int n) {
    double sum = -std::numbers::egamma;
    for (int i = 1; i < n; ++i) sum += 1.0 / i;
    return sum;
  };
  const double expected = std::log(kRows * std::numbers::pi) +
                          (2 * log_radii - 45 * digamma(45) - 15 * digamma(40)) / kRows;
  for (const char* floor : {"1e-8", "1e-3"}) {
    const Json result = Estimate(file, {"--raw", "--k", "40", "--min-radius", floor});
    EXPECT_NEAR(result["entropy"], expected, 1e-9);
    EXPECT_EQ(result["coincident"], 45);
  }
}

TEST_F(EntropyTest, TrainingReportsTheShareThatCoincides) {
  // Every state in which the car rolls forwards is clipped to one particle.
  WriteFile(temp_ / "small.yaml", R"(extends: mountain-car
epochs: 1
algorithm: {features: [velocity], feature_high: [0]}
rollout: {trajectories: 20, horizon: 100}
policy: {hidden: [4]}
)");
  Train("clipped");
  const Json line = Json::parse(Contents(temp_ / "clipped/metrics.jsonl"));
  EXPECT_GT(line["coincident_share"], 0.2);
  EXPECT_EQ(line["coincident_share"], line["coincident_particles"].get<double>() / 2000);
}

TEST_F(EntropyTest, EvaluationReportsTheShareThatCoincides) {
  // This policy walks into a wall and stays there.
  WriteFile(temp_ / "small.yaml", R"(extends: gridworld
epochs: 0
policy: {hidden: [4], prefit: {target: [-5], steps: 300, states: 100, learning_rate: 0.05}}
)");
  Train("run");
  const Words words = Roam({"eval", temp_ / "run", "--episodes", "1", "--horizon", "100"});
  Words for_json = words;
  for_json.emplace_back("--json");
  const Json score = Json::parse(Succeed(for_json))["envs"].front();
  const double share = score["coincident_share"];
  EXPECT_GT(share, 0.5);
  EXPECT_GT(score["entropy"], share * 2 * std::log(1e-8) / 2);
  EXPECT_THAT(Succeed(words), HasSubstr(absl::StrFormat("%.3g%%", 100 * share)));
}

}  // namespace
}  // namespace roam
