#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "launch/envs/opened_run.h"
#include "learner/agents/task.h"

namespace roam {

struct FilmOptions {
  std::vector<int> cmps;  // A panel each.
  int episodes = 0;
  int steps = 0;
  int every = 0;
  int size = 0;
  bool top_down = false;  // Needs a heatmap; the alternative needs can_render.
  uint64_t seed = 0;
  Task task = {};  // Of a fine-tuned run.
};

// An animated GIF of fresh episodes.
absl::StatusOr<std::string> FilmEpisodes(const OpenedRun& run, const FilmOptions& options,
                                         const std::stop_token& stop);

}  // namespace roam
