// roam_policy_probe POLICY OBSERVATIONS ACTIONS prints ln pi(a | s) for each row of the two tables,
// so that the Python tests can hold roam_rl to the C++ policy.

#include <iostream>

#include "absl/strings/str_format.h"
#include "core/base/formats/table.h"
#include "core/base/policy/policy_file.h"
#include "core/base/status.h"
#include "core/base/system/files.h"
#include "tests/support/scoring.h"

namespace roam {
namespace {

absl::StatusOr<std::vector<float>> ReadFloats(const std::string& file) {
  ROAM_ASSIGN_OR_RETURN(const Table table, ReadTable(file));
  return std::vector<float>(table.values.begin(), table.values.end());
}

absl::Status Probe(const std::vector<std::string>& files) {
  if (files.size() != 3) return BadInput("usage: roam_policy_probe POLICY OBSERVATIONS ACTIONS");
  ROAM_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(files[0], INT64_MAX));
  ROAM_ASSIGN_OR_RETURN(const PolicyWeights weights, DecodePolicy(bytes));
  ROAM_ASSIGN_OR_RETURN(const auto observations, ReadFloats(files[1]));
  ROAM_ASSIGN_OR_RETURN(const auto actions, ReadFloats(files[2]));
  ROAM_ASSIGN_OR_RETURN(
      const std::vector<double> log_probs,
      LogProbsOf(weights, StepsOf(weights.architecture, 1, observations, actions)));
  for (const double value : log_probs) std::cout << absl::StrFormat("%.17g\n", value);
  return absl::OkStatus();
}

}  // namespace
}  // namespace roam

int main(int argc, char** argv) {
  const absl::Status status =
      roam::Catching("the probe", [&] { return roam::Probe({argv + 1, argv + argc}); });
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
