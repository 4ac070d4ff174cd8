#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "study/sweep/options.h"
#include "study/sweep/source.h"

namespace roam {

// The keys, and what each does, are in docs/sweeps.md.

inline constexpr const char* kScratch = "scratch";

// One way to get a policy.
struct Variant {
  std::string name;
  std::string entry;   // Its name before a grid added to it.
  std::string origin;  // For messages.
  std::string config;
  Assignments own = {};                          // From its `set` and the grids.
  std::vector<std::filesystem::path> runs = {};  // If it is already trained.

  bool AnswersTo(const std::vector<std::string>& names) const;
};

struct EvaluationRequest {
  std::string name;
  std::string origin;
  std::vector<std::string> variants;  // Empty: all.
  std::optional<int> episodes;
  std::optional<int64_t> seed;
  std::vector<int> horizons;  // Empty: the domain's.
  Assignments weights;
};

struct FinetuneRequest {
  std::vector<std::string> tasks;  // Empty: no fine-tuning.
  std::string tasks_origin;
  std::vector<int64_t> seeds;     // Empty: the sweep's.
  std::vector<std::string> from;  // Empty: all variants.
  std::vector<Variant> scratch;
  Assignments set;
};

// A sweep's file, with the command line's changes.
struct Sweep {
  std::string name;
  std::vector<int64_t> seeds;
  Assignments common;
  Assignments command_line;
  std::vector<Variant> variants;
  std::vector<EvaluationRequest> evaluations;
  FinetuneRequest finetune;
};

// Errors name the file, line and key. The configs are not opened.
absl::StatusOr<Sweep> ReadSweep(const SweepSource& source);

// Applies the flags that change what is run, other than --epochs. Defined in changes.cc.
absl::Status ApplyChanges(const SweepOptions& options, Sweep& sweep);

// InvalidArgument on a key that the sweep must decide itself, such as the seed.
absl::Status CheckSettable(const Assignments& assignments);

// What may name a variant in a list.
std::vector<std::string> VariantNames(const std::vector<Variant>& variants);

}  // namespace roam
