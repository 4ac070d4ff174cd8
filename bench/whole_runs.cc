#include "bench/whole_runs.h"

#include <algorithm>
#include <cmath>
#include <fstream>

#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "bench/floor.h"
#include "cli/process/child.h"
#include "core/base/json.h"
#include "core/base/status.h"
#include "core/base/system/machine.h"

namespace roam {
namespace {

// The lines of one or more runs' metrics.jsonl.
class Epochs {
 public:
  void Add(Json line) { lines_.push_back(std::move(line)); }

  double Median(const std::string& pointer) const {
    std::vector<double> values(lines_.size());
    std::ranges::transform(lines_, values.begin(), [&](const Json& line) {
      return line.value(Json::json_pointer(pointer), 0.0);
    });
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  }
  double Seconds() const { return Median("/seconds"); }
  double Phase(const std::string& name) const { return Median("/phase_seconds/" + name); }
  double PeakMb() const { return lines_.back().value("peak_memory_bytes", 0.0) / 1e6; }

  std::string Phases() const {
    std::vector<std::string> parts;
    for (const auto& [name, unused] : lines_[0]["phase_seconds"].items()) {
      parts.push_back(absl::StrFormat("%s %.2f", name, Phase(name)));
    }
    return absl::StrJoin(parts, ", ");
  }

 private:
  std::vector<Json> lines_;
};

class Bench {
 public:
  Bench(std::filesystem::path roam, const std::filesystem::path& scratch, Findings& findings)
      : roam_(std::move(roam)), run_(scratch / "run"), findings_(findings) {}

  absl::Status Measure() {
    // The runs take turns, so that a slow spell hits them alike. The floor is the lowest seen,
    // because a slow spell there would flatter them.
    Epochs embedded;
    Epochs remote;
    double rate = 0;
    for (int round = 0; round < 5; ++round) {
      ROAM_ASSIGN_OR_RETURN(const double rate_now, BestProductRate(UsableCores()));
      rate = std::max(rate, rate_now);
      ROAM_RETURN_IF_ERROR(Train({"epochs=4"}, embedded));
      ROAM_RETURN_IF_ERROR(Train({"epochs=4", "actors=2"}, remote));
    }
    const double floor = kSlopeEpochFlop / rate;
    findings_.Note("Floor", absl::StrFormat("%.2f s", floor),
                   absl::StrFormat("%.0f GFLOP/s on %d cores", rate / 1e9, UsableCores()));
    findings_.AtMost("slope epoch, embedded", embedded.Seconds() / floor, 1.3, "x the floor",
                     absl::StrFormat("%.2f s: %s", embedded.Seconds(), embedded.Phases()));
    findings_.AtMost("slope, peak memory", embedded.PeakMb(), 800, " MB", "resident");
    findings_.AtMost("slope epoch, --actors 2", remote.Seconds() / embedded.Seconds(), 1.15,
                     "x embedded",
                     absl::StrFormat("%.2f s: %s", remote.Seconds(), remote.Phases()));
    ROAM_RETURN_IF_ERROR(MeasureTenfold(embedded));
    return MeasureMillion();
  }

 private:
  absl::Status MeasureTenfold(const Epochs& usual) {
    Epochs tenfold;
    ROAM_RETURN_IF_ERROR(Train({"epochs=4", "rollout.trajectories=2000"}, tenfold));
    findings_.AtMost("10x the trajectories, time", tenfold.Seconds() / usual.Seconds(), 11, "x",
                     absl::StrFormat("%.1f s: %s", tenfold.Seconds(), tenfold.Phases()));
    // A step has 29 bytes of data, and 30 neighbours and a radius; the cache holds up to 256 MB.
    constexpr double kAllowedMb = 1800 * 400 * (29 + 30 * 4 + 8) / 1e6 + 256;
    findings_.AtMost("10x the trajectories, added memory", tenfold.PeakMb() - usual.PeakMb(),
                     kAllowedMb, " MB",
                     "target: data, neighbour lists and a full activation cache");
    return absl::OkStatus();
  }

  absl::Status MeasureMillion() {
    const auto one_group = [&](int trajectories, Epochs& epochs) {
      return Train({"epochs=3", "algorithm.name=mepol", "algorithm.max_steps=1",
                    absl::StrCat("rollout.trajectories=", trajectories),
                    absl::StrCat("rollout.group_size=", trajectories)},
                   epochs);
    };
    Epochs tenth;
    Epochs million;
    ROAM_RETURN_IF_ERROR(one_group(250, tenth));
    ROAM_RETURN_IF_ERROR(one_group(2500, million));
    const double n_log_n = 10 * std::log(1e6) / std::log(1e5);
    findings_.AtMost("One group of 10^6 particles", million.Seconds() / tenth.Seconds(), n_log_n,
                     "x 10^5",
                     absl::StrFormat("%.1f s with one step; neighbours %.2f s, which is %.1fx",
                                     million.Seconds(), million.Phase("neighbours"),
                                     million.Phase("neighbours") / tenth.Phase("neighbours")));
    return absl::OkStatus();
  }

  // Trains `slope` on the CPU with some keys changed, and adds its epochs to `epochs`.
  absl::Status Train(const std::vector<std::string>& settings, Epochs& epochs) {
    std::filesystem::remove_all(run_);
    std::vector<std::string> words = {"roam", "train", "slope",     "--out",
                                      run_,   "--set", "device=cpu"};
    for (const std::string& setting : settings) words.insert(words.end(), {"--set", setting});
    ROAM_ASSIGN_OR_RETURN(const std::unique_ptr<Child> child,
                          Child::Start({.program = roam_, .words = words}));
    if (!child->ReadLine()) return absl::InternalError(ShellCommand(words) + " failed");
    std::ifstream metrics(run_ / "metrics.jsonl");
    for (std::string line; std::getline(metrics, line);) epochs.Add(Json::parse(line));
    return absl::OkStatus();
  }

  std::filesystem::path roam_;
  std::filesystem::path run_;
  Findings& findings_;
};

}  // namespace

absl::Status MeasureWholeRuns(const std::filesystem::path& roam,
                              const std::filesystem::path& scratch, Findings& findings) {
  return Bench(roam, scratch, findings).Measure();
}

}  // namespace roam
