#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "study/report/flat_settings.h"

namespace roam {

// What one `roam eval` gave.
struct EvaluationRecord {
  std::string name;
  int horizon = 0;
  // By CMP, then by key of the JSON. kWholeClass stands for the class under the tested weights.
  std::map<std::string, std::map<std::string, double>> scores = {};
  std::string stated = {};    // The settings that it gives, as JSON.
  FlatSettings measure = {};  // See measures.h.
  FlatSettings weights = {};  // Of the class.

  // kMissing if there is none.
  double Score(const std::string& cmp, const std::string& key) const;
};
inline constexpr const char* kWholeClass = "";

struct GroupEntropy {
  std::string cmp;
  double entropy = 0;
};

// What a config.yaml says.
struct ConfigRecord {
  std::string name;
  int64_t seed = 0;
  int planned_epochs = 0;
  double alpha = 1;
  std::string task;       // Empty in a run that pre-trains.
  std::string init;       // Empty from scratch.
  std::string env;        // Its type, id or model.
  FlatSettings settings;  // Only those that decide what is learnt: no seed, length, task or init.
  std::string training;   // Its seed, algorithm and rollout, as JSON.

  bool risk_averse() const { return alpha > 0 && alpha < 1; }
};

// A run folder, as far as reports need it.
struct RunRecord {
  std::filesystem::path folder;
  std::string variant;  // Its name in a sweep; otherwise empty.
  ConfigRecord config;
  std::vector<std::string> cmps;  // Of a large class, an even spread.
  int all_cmps = 0;
  std::string spec;          // What spec.json says of features and evaluation, as JSON.
  FlatSettings measure;      // Of its training entropies; see measures.h.
  std::string measure_name;  // Empty if all its domain's runs share the measure.

  std::vector<int> epochs;  // Rising.
  // By key, such as "kl" or "entropy_by_env.gwn": a value, or kMissing, for each of `epochs`.
  // "elapsed" is the sum of "seconds" so far.
  std::map<std::string, std::vector<double>> metrics;
  std::vector<GroupEntropy> last_groups;  // Of the last epoch, or the last few if it has few.
  std::vector<EvaluationRecord> evaluations;
  // From the end of training: by actor, then by key of noise.json. Empty if there is none.
  std::map<std::string, std::map<std::string, double>> beside_noise;
  bool beats_noise = false;
  std::vector<std::string> problems;  // Damage that leaves the rest readable.

  // Also works out the evaluation's measure.
  void Add(EvaluationRecord evaluation);

  int epochs_done() const { return epochs.empty() ? 0 : epochs.back(); }
  bool finished() const { return epochs_done() >= config.planned_epochs; }
  // kMissing if the run did not record it.
  double At(const std::string& key, int epoch) const;
};

absl::StatusOr<ConfigRecord> ReadConfigRecord(const std::filesystem::path& folder);

// Takes no lock, so the run may be training. Includes those of the folder's own eval*.json files
// that are of its present policy.
absl::StatusOr<RunRecord> ReadRunRecord(const std::filesystem::path& folder);

// From the output of `roam eval --json`.
absl::StatusOr<EvaluationRecord> ToEvaluationRecord(std::string name, const Json& result);

// A folder's entries by name. None if it cannot be read.
std::vector<std::filesystem::path> SortedEntries(const std::filesystem::path& folder);

}  // namespace roam
