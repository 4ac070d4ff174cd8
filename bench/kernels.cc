#include "bench/kernels.h"

#include <array>
#include <cmath>
#include <iostream>
#include <map>
#include <numeric>

#include <benchmark/benchmark.h>

#include "bench/neighbour_baselines.h"
#include "core/base/config/document.h"
#include "core/base/rollout/plan.h"
#include "core/base/status.h"
#include "core/nn/model.h"
#include "envserver/local_envs.h"
#include "learner/agents/registry.h"
#include "learner/entropy/neighbours/backends.h"

namespace roam {
namespace {

using Kernel = std::function<absl::Status()>;

constexpr int kKernelRounds = 5;

// Google Benchmark's own table goes to standard error.
class BestTimes final : public benchmark::ConsoleReporter {
 public:
  BestTimes() : ConsoleReporter(OO_None) { SetOutputStream(&std::cerr); }
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      const double seconds = run.real_accumulated_time / static_cast<double>(run.iterations);
      double& best = seconds_.try_emplace(run.run_name.function_name, seconds).first->second;
      best = std::min(best, seconds);
    }
    ConsoleReporter::ReportRuns(runs);
  }
  const std::map<std::string, double>& seconds() const { return seconds_; }

 private:
  std::map<std::string, double> seconds_;
};

// The best seconds per call of each kernel. They take turns, so that a slow spell hits them alike.
absl::StatusOr<std::vector<double>> Time(
    const std::string& group, const std::vector<std::pair<std::string, Kernel>>& kernels) {
  absl::Status status;
  for (const auto& [name, kernel] : kernels) {
    benchmark::RegisterBenchmark(absl::StrCat(group, "/", name),
                                 [&](benchmark::State& state) {
                                   while (state.KeepRunning()) status.Update(kernel());
                                 })
        ->MinTime(0.1)
        ->Unit(benchmark::kMillisecond);
  }
  BestTimes reporter;
  for (int round = 0; round < kKernelRounds; ++round)
    benchmark::RunSpecifiedBenchmarks(&reporter, "all");
  benchmark::ClearRegisteredBenchmarks();
  ROAM_RETURN_IF_ERROR(status);
  std::vector<double> seconds(kernels.size());
  for (size_t i = 0; i < kernels.size(); ++i)
    seconds[i] = reporter.seconds().at(absl::StrCat(group, "/", kernels[i].first));
  return seconds;
}

std::vector<float> Uniform(int64_t size, double bound) {
  Rng rng(1);
  std::vector<float> values(size);
  for (float& value : values) value = static_cast<float>(rng.Uniform(-bound, bound));
  return values;
}

absl::Status MeasureNeighbours(int count, int dim, int k, Findings& findings) {
  const std::vector<float> values = Uniform(int64_t{count} * dim, 1);
  const Points points{.values = values, .dim = dim};
  ThreadPool one_thread(1);
  const auto search = MakeSearch(NeighbourBackend::kAuto, count, dim);
  ROAM_ASSIGN_OR_RETURN(const Neighbours found, search->Find(points, k, one_thread));
  const double expected =
      std::inner_product(found.radii.begin(), found.radii.end(), found.radii.begin(), 0.0);
  const auto baseline = [&](double (*search_with)(Points, int)) {
    return [&, search_with] {
      return std::abs(search_with(points, k) / expected - 1) < 1e-3
                 ? absl::OkStatus()
                 : absl::InternalError("a baseline found other neighbours");
    };
  };
  const std::string shape = absl::StrFormat("n=%d d=%d k=%d", count, dim, k);
  ROAM_ASSIGN_OR_RETURN(
      const std::vector<double> seconds,
      Time(shape, {{"roam", [&] { return search->Find(points, k, one_thread).status(); }},
                   {"faiss", baseline(SearchWithFaissFlat)},
                   {"nanoflann", baseline(SearchWithNanoflann)}}));
  findings.AtMost("Neighbours, " + shape, seconds[0] / std::min(seconds[1], seconds[2]),
                  k >= 500 ? 0.5 : 1.1, "x the faster",
                  absl::StrFormat("%.1f ms; FAISS flat %.1f, nanoflann %.1f", 1e3 * seconds[0],
                                  1e3 * seconds[1], 1e3 * seconds[2]));
  return absl::OkStatus();
}

absl::Status MeasureEnvironment(const std::string& preset, Findings& findings) {
  ROAM_ASSIGN_OR_RETURN(const Document document, Document::Parse("extends: " + preset, preset));
  ROAM_ASSIGN_OR_RETURN(const RunConfig config, ReadRunConfig(document));
  const int slots = config.rollout.shard_size;
  const int horizon = config.rollout.horizon;
  ROAM_ASSIGN_OR_RETURN(const auto env,
                        LocalEnvs().Open({.settings = config.env_settings, .slots = slots}));
  std::vector<SlotReset> resets(slots);
  for (int slot = 0; slot < slots; ++slot) {
    resets[slot] = {
        .slot = slot, .draw = RolloutPlan().DrawCmp(env->spec(), slot), .seed = Rng(slot).Bits()};
  }
  const int64_t width = int64_t{slots} * env->spec().action.width();
  const std::vector<float> actions = Uniform(horizon * width, env->spec().action.high[0]);
  const Kernel episode = [&] {
    ROAM_RETURN_IF_ERROR(env->Reset(resets));
    for (int t = 0; t < horizon; ++t) ROAM_RETURN_IF_ERROR(env->Step(Rows(actions, width, t)));
    return absl::OkStatus();
  };
  ROAM_ASSIGN_OR_RETURN(const std::vector<double> seconds, Time(preset, {{"shard", episode}}));
  findings.AtLeast("Environment, " + preset, 1e-6 * slots * horizon / seconds[0], 5, "M steps/s",
                   "one core, random actions");
  return absl::OkStatus();
}

// Inputs spread a hundred times as wide make every unit switch, which leaves nothing to fold.
absl::Status MeasureNetwork(Findings& findings) {
  constexpr int kSteps = 800;
  const PolicyArchitecture architecture{.observation_width = 2, .hidden = {300, 300}, .outputs = 2};
  ComputeOnThisThreadOnly();
  const Model policy(InitialWeights(architecture, -1.5, 0), Compute());
  const RowIds rows = FirstRows(kSteps);
  const auto pass = [&](double spread) -> Kernel {
    return [&, inputs = Upload(Uniform(int64_t{2} * kSteps, spread), {kSteps, 2})] {
      const Piece piece = policy.Forward({.rows = inputs}, rows);
      piece.Gradient(piece.Actions()->LogProb(inputs).sum());
      return absl::OkStatus();
    };
  };
  ROAM_ASSIGN_OR_RETURN(const std::vector<double> seconds,
                        Time("network", {{"folded", pass(1)}, {"dense", pass(100)}}));
  findings.Note(
      "Network pass, folded", absl::StrFormat("%.2fx dense", seconds[0] / seconds[1]),
      absl::StrFormat("%.2f ms; dense %.2f, which is %.0f GFLOP/s on one core", 1e3 * seconds[0],
                      1e3 * seconds[1], 6e-9 * kSteps * 300 * 300 / seconds[1]));
  return absl::OkStatus();
}

}  // namespace

absl::Status MeasureKernels(Findings& findings) {
  for (const auto [count, dim, k] : std::vector<std::array<int, 3>>{
           {2000, 2, 30}, {24'000, 2, 50}, {2000, 2, 500}, {10'000, 7, 4}, {10'000, 24, 4}}) {
    ROAM_RETURN_IF_ERROR(MeasureNeighbours(count, dim, k, findings));
  }
  for (const char* preset : {"slope", "multigrid", "gridworld"}) {
    ROAM_RETURN_IF_ERROR(MeasureEnvironment(preset, findings));
  }
  return MeasureNetwork(findings);
}

}  // namespace roam
