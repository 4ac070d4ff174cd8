// `./run bench [runs | robots | fleet | kernels | index | tabular]`: measures roam against its
// speed targets. See docs/performance.md.

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "bench/fleet.h"
#include "bench/growing_index.h"
#include "bench/kernels.h"
#include "bench/robots.h"
#include "bench/tabular.h"
#include "bench/whole_runs.h"
#include "core/base/status.h"
#include "core/base/system/log.h"
#include "core/base/system/machine.h"

namespace roam {
namespace {

absl::Status Measure(const std::string& part) {
  const std::vector<std::string> parts = {"runs", "robots", "fleet", "kernels", "index", "tabular"};
  if (part != "all" && std::ranges::count(parts, part) == 0) {
    return BadInput("usage: ./run bench [", absl::StrJoin(parts, " | "), "]");
  }
  const std::filesystem::path build = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const Trainings trainings{.roam = build / "roam", .scratch = build / "bench"};
  const auto wanted = [&](const char* name) { return part == "all" || part == name; };
  Findings findings;
  if (wanted("runs")) ROAM_RETURN_IF_ERROR(MeasureWholeRuns(trainings, findings));
  if (wanted("robots")) ROAM_RETURN_IF_ERROR(MeasureRobots(trainings, findings));
  if (wanted("fleet")) ROAM_RETURN_IF_ERROR(MeasureFleet(trainings, findings));
  if (wanted("kernels")) ROAM_RETURN_IF_ERROR(MeasureKernels(findings));
  if (wanted("index")) ROAM_RETURN_IF_ERROR(MeasureGrowingIndex(findings));
  if (wanted("tabular")) ROAM_RETURN_IF_ERROR(MeasureTabular(trainings.roam, findings));
  std::cout << "roam " << BuildAndProcessor() << "\n\n" << findings.Table();
  return absl::OkStatus();
}

}  // namespace
}  // namespace roam

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory at start-up can throw.
int main(int argc, char** argv) {
  const std::string part = argc == 1 ? "all" : argv[argc - 1];
  const absl::Status status = roam::Catching("the benchmark", [&] { return roam::Measure(part); });
  if (status.ok()) return 0;
  roam::Log("error: ", status.message());
  return absl::IsInvalidArgument(status) ? 2 : 1;
}
