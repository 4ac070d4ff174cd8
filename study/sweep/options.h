#pragma once

#include <optional>
#include <string>
#include <vector>

namespace roam {

struct SweepOptions {
  std::string sweep;  // A file, or a shipped sweep's name. Empty: list those.
  std::string out;
  int jobs = 1;
  std::optional<int> threads;  // Of each job.
  bool dry_run = false;
  bool json = false;
  std::vector<std::string> envservers;
  std::string models;
  bool trust = false;

  // Changes to the file, mostly for a smaller size. Empty: not given.
  std::vector<std::string> sets;
  std::string seeds;
  std::vector<std::string> tasks;
  std::vector<std::string> variants;
  std::optional<int> most_epochs;
  std::optional<int> iterations;
  std::optional<int> episodes;
};

}  // namespace roam
