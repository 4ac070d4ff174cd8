#pragma once

#include <limits>

#include <CLI/CLI.hpp>

#include "cli/shared_flags.h"
#include "core/base/rollout/plan.h"
#include "core/base/run/run_config.h"
#include "study/sweep/options.h"

namespace roam {

inline void AddSweepFlags(CLI::App& app, SweepOptions& command) {
  app.add_option("SWEEP", command.sweep,
                 "A YAML file, or a shipped sweep; without one, lists those");
  app.add_option("--out", command.out, "The sweep's folder; runs/NAME by default")
      ->type_name("DIR");
  AddNumber(app, "--jobs", command.jobs, "Runs at a time", 1, kMaxThreads)->capture_default_str();
  AddNumber(app, "--threads", command.threads, "For each run; by default the jobs share the cores",
            1, kMaxThreads);
  app.add_flag("--dry-run", command.dry_run,
               "Check everything, and print the commands still to run");
  app.add_flag("--json", command.json, "Print JSON");
  AddEnvServers(app, command.envservers, "Simulate on this running env server");
  AddModels(app, command.models, "Where the environment's files are; models must lie under it");
  AddTrust(app, command.trust);

  const auto repeated = [&](const char* flag, std::vector<std::string>& values, const char* type,
                            const char* help) {
    return app.add_option(flag, values, help)->type_name(type)->allow_extra_args(false);
  };
  constexpr int kMost = std::numeric_limits<int>::max();
  for (CLI::Option* option :
       {app.add_option("--seeds", command.seeds, "How many, or which: 3, 5..9, or 0,4,7")
            ->type_name("SEEDS"),
        repeated("--task,--tasks", command.tasks, "TASK",
                 "In place of the file's, such as 'gwn/goal-{0..9}'; may be repeated"),
        repeated("--variant,--variants", command.variants, "NAME",
                 "Only this variant, or 'scratch'; may be repeated"),
        AddNumber(app, "--epochs", command.most_epochs, "Pre-train for at most this many", 0,
                  kMost),
        AddNumber(app, "--iterations", command.iterations, "Of each fine-tuning run", 0, kMost),
        AddNumber(app, "--episodes", command.episodes, "Of each evaluation, per CMP", 1,
                  kMaxTrajectories),
        repeated("--set", command.sets, "KEY=VALUE",
                 "Set a config key, except where a variant does; may be repeated")}) {
    option->group("SIZE");
  }
}

}  // namespace roam
