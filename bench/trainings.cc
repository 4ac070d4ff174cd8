#include "bench/trainings.h"

#include <algorithm>
#include <fstream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/output.h"
#include "core/base/status.h"
#include "launch/process/child.h"

namespace roam {

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

void Epochs::AddRun(const std::filesystem::path& run) {
  std::ifstream metrics(run / "metrics.jsonl");
  for (std::string line; std::getline(metrics, line);) lines_.push_back(Json::parse(line));
}

double Epochs::MedianAt(const std::string& pointer) const {
  std::vector<double> values(lines_.size());
  std::ranges::transform(lines_, values.begin(), [&](const Json& line) {
    return line.value(Json::json_pointer(pointer), 0.0);
  });
  return Median(std::move(values));
}

std::string Epochs::Phases() const {
  std::vector<std::string> parts;
  for (const auto& [name, unused] : lines_[0]["phase_seconds"].items()) {
    parts.push_back(absl::StrFormat("%s %.2f", name, Phase(name)));
  }
  return absl::StrJoin(parts, ", ");
}

absl::Status Trainings::Train(const std::string& preset, const std::vector<std::string>& settings,
                              Epochs& epochs) const {
  const std::filesystem::path run = scratch / "run";
  std::filesystem::remove_all(run);
  std::vector<std::string> words = {"roam", "train", preset, "--out", run, "--set", "device=cpu"};
  for (const std::string& setting : settings) words.insert(words.end(), {"--set", setting});
  ROAM_ASSIGN_OR_RETURN(const std::unique_ptr<Child> child,
                        Child::Start({.program = roam, .words = words}));
  if (!child->ReadLine()) return absl::InternalError(ShellCommand(words) + " failed");
  epochs.AddRun(run);
  return absl::OkStatus();
}

}  // namespace roam
