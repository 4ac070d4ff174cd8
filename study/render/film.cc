#include "study/render/film.h"

#include <algorithm>

#include "actor/rollout.h"
#include "core/base/status.h"
#include "learner/entropy/visitation.h"
#include "study/render/top_down.h"

namespace roam {
namespace {

constexpr int kMaxColumns = 4;
constexpr int kFrameCentiseconds = 6;
// In pixels.
constexpr int kMargin = 8;
constexpr int kCaption = 20;

RolloutPlan EpisodePlan(const FilmOptions& options, int episode) {
  const auto panels = static_cast<int>(options.cmps.size());
  return {.seed = options.seed,
          .stage = Stage::kEvaluation,
          .epoch = episode,
          .trajectories = panels,
          .horizon = options.steps,
          .group_size = 1,
          .shard_size = panels,
          .cmps = options.cmps,
          .task = options.task.of_environment,
          .goal = options.task.goal};
}

// An open range is fitted to the very episodes that will be shown.
absl::StatusOr<HeatmapSpec> GridFor(const OpenedRun& run, const FilmOptions& options,
                                    const std::stop_token& stop) {
  const HeatmapSpec grid = run.spec.heatmap.value_or(HeatmapSpec());
  const bool open = grid.horizontal.range.length() == 0 || grid.vertical.range.length() == 0;
  if (!options.top_down || !open) return grid;
  std::vector<Trajectories> episodes;
  for (int episode = 0; episode < options.episodes; ++episode) {
    ROAM_ASSIGN_OR_RETURN(episodes.emplace_back(),
                          run.source->Collect(EpisodePlan(options, episode), run.policy, stop));
  }
  return FitGrid(grid, episodes);
}

class Film {
 public:
  Film(const OpenedRun& run, const FilmOptions& options, const HeatmapSpec& grid, BatchedEnv& env)
      : run_(run),
        options_(options),
        grid_(grid),
        env_(env),
        panels_(static_cast<int>(options.cmps.size())) {}

  absl::Status AddEpisode(const Policy& policy, int episode, const std::stop_token& stop) {
    views_.clear();
    for (const int cmp : options_.cmps) {
      if (options_.top_down) views_.emplace_back(grid_, run_.spec.WallsOf(cmp), options_.size);
    }
    return RollOutShard(EpisodePlan(options_, episode), 0, policy, env_,
                        [&](int steps, std::span<const Ending> endings) {
                          if (stop.stop_requested()) return Interrupted();
                          for (int slot = 0; slot < std::ssize(views_); ++slot) {
                            const auto features =
                                Rows(env_.states().features, run_.spec.feature_width(), slot);
                            if (!FirstNonFinite(features))
                              views_[slot].Visit(features, endings[slot] == Ending::kNone);
                          }
                          if ((steps - 1) % options_.every != 0) return absl::OkStatus();
                          return AddFrame(absl::StrCat("episode ", episode + 1, ", step ", steps));
                        })
        .status();
  }

  absl::StatusOr<std::string> Finish() && {
    ROAM_ASSIGN_OR_RETURN(const std::string end, Canvas::GifEnd());
    return std::move(gif_) + end;
  }

 private:
  absl::Status AddFrame(const std::string& footer) {
    const int size = options_.size;
    const int columns = std::min(panels_, kMaxColumns);
    const int height = static_cast<int>(CeilDiv(panels_, columns)) * (kCaption + size) + kCaption;
    Canvas canvas(kMargin + columns * (size + kMargin), height);
    for (int slot = 0; slot < panels_; ++slot) {
      const Pixel corner{.x = kMargin + slot % columns * (size + kMargin),
                         .y = kCaption + slot / columns * (kCaption + size)};
      ROAM_ASSIGN_OR_RETURN(const Picture picture,
                            options_.top_down ? views_[slot].Draw() : env_.Render(slot, size));
      canvas.Paste(picture, corner, size);
      canvas.Text(corner.x, corner.y - kCaption + 4, Canvas::kLeft,
                  FitText(run_.spec.cmps[options_.cmps[slot]].name, size)[0]);
    }
    canvas.Text(kMargin, height - kCaption + 3, Canvas::kLeft, footer);
    if (gif_.empty()) {
      ROAM_ASSIGN_OR_RETURN(gif_, canvas.ToGifStart());
    }
    ROAM_ASSIGN_OR_RETURN(const std::string frame, canvas.ToGifFrame(kFrameCentiseconds));
    gif_ += frame;
    return absl::OkStatus();
  }

  const OpenedRun& run_;
  const FilmOptions& options_;
  HeatmapSpec grid_;
  BatchedEnv& env_;
  int panels_;
  std::vector<TopDownView> views_;
  std::string gif_;
};

}  // namespace

absl::StatusOr<std::string> FilmEpisodes(const OpenedRun& run, const FilmOptions& options,
                                         const std::stop_token& stop) {
  ROAM_ASSIGN_OR_RETURN(const std::unique_ptr<Policy> policy, MakePolicy(run.policy));
  const EnvRequest request{.settings = run.config.env_settings,
                           .slots = static_cast<int>(options.cmps.size()),
                           .task = options.task.of_environment,
                           .render = !options.top_down};
  ROAM_ASSIGN_OR_RETURN(const HeatmapSpec grid, GridFor(run, options, stop));
  std::string gif;
  ROAM_RETURN_IF_ERROR(PlayThrough(*run.access.envs, request, [&](BatchedEnv& env) -> absl::Status {
    Film film(run, options, grid, env);
    for (int episode = 0; episode < options.episodes; ++episode) {
      ROAM_RETURN_IF_ERROR(film.AddEpisode(*policy, episode, stop));
    }
    ROAM_ASSIGN_OR_RETURN(gif, std::move(film).Finish());
    return absl::OkStatus();
  }));
  return gif;
}

}  // namespace roam
