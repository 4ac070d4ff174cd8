#include "cli/arguments.h"

#include <limits>

#include <CLI/CLI.hpp>

#include "core/base/config/run_config.h"
#include "core/base/rollout/plan.h"
#include "core/base/status.h"
#include "core/base/system/machine.h"
#include "core/base/text.h"

namespace roam {
namespace {

// Declares the command line, and holds what it parses into.
class Parser {
 public:
  explicit Parser(const std::vector<std::string>& words) : words_(words) {
    app_.set_version_flag("--version", "roam " + BuildId());
    app_.require_subcommand(0, 1);
    app_.get_formatter()->enable_footer_formatting(false);
    app_.footer("Example:\n  roam train slope\n\nEach command has its own --help.");
    train_.command_line = words;
    AddTrain();
    AddLearner();
    AddActor();
    AddEnvServer();
    AddEval();
    AddEntropy();
    AddList();
  }

  absl::StatusOr<std::optional<Command>> Parse() {
    std::vector<std::string> names;
    for (const CLI::App* command : app_.get_subcommands({})) names.push_back(command->get_name());
    if (words_.size() < 2) return BadInput("expected a command\n", app_.help());
    const std::string& name = words_[1];
    const bool known = std::ranges::count(names, name) > 0;
    if (!known && !name.starts_with('-')) {
      return BadInput("unknown command ", Quoted(name), "; ", Suggestion(name, names));
    }
    try {
      app_.parse(std::vector(words_.rbegin(), words_.rend() - 1));
    } catch (const CLI::Success& help) {
      app_.exit(help);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      return BadInput(error.what(), "; see roam ", known ? name + " " : "", "--help");
    }
    if (!chosen_) return BadInput("expected a command; see roam --help");
    return chosen_;
  }

 private:
  template <typename T>
  CLI::App& Add(T& command, const std::string& name, const std::string& summary,
                const std::string& examples) {
    return *app_.add_subcommand(name, summary)
                ->footer("Example:\n" + examples)
                ->callback([this, &command] { chosen_ = command; });
  }

  static void AddNetworkFlags(CLI::App& app, NetworkFlags& flags) {
    app.add_option("--metrics", flags.metrics, "Serve Prometheus metrics here; port 0 picks one")
        ->type_name("ADDR");
    app.add_flag("--insecure", flags.insecure,
                 "Allow listening beyond loopback, where anyone who can connect is trusted");
  }

  void AddTrainingFlags(CLI::App& app) {
    app.add_option("CONFIG", train_.config, "A YAML file, or a preset from 'roam list'")
        ->required();
    app.add_option("--out", train_.out, "The run folder; runs/NAME-SEED by default")
        ->type_name("DIR");
    const auto shorthand = [&](const std::string& key, const std::string& help) {
      const auto set = [this, key](const std::string& value) {
        train_.overrides.push_back({.assignment = key + "=" + value, .origin = "--" + key});
      };
      app.add_option_function<std::string>("--" + key, set, help)
          ->type_name("N")
          ->trigger_on_parse();
    };
    shorthand("seed", "Decides every random draw");
    shorthand("epochs", "Epochs in all; a higher number extends a finished run");
    shorthand("threads", "The learner's threads; all cores by default");
    shorthand("actors", "Start N actor and N env-server processes on loopback");
    const auto set = [this](const std::string& assignment) {
      train_.overrides.push_back({.assignment = assignment,
                                  .origin = "--set " + assignment.substr(0, assignment.find('='))});
    };
    app.add_option_function<std::string>("--set", set, "Set any config key; may be repeated")
        ->type_name("KEY=VALUE")
        ->trigger_on_parse();
    app.add_flag("--strict", train_.strict, "Refuse actors of another build or instruction set");
    AddNetworkFlags(app, train_.network);
  }

  void AddTrain() {
    AddTrainingFlags(
        Add(train_, "train", "Pre-train an exploration policy, or resume a run",
            "  roam train slope\n"
            "  roam train slope --set algorithm.alpha=1 --actors 2 --out runs/neutral"));
  }

  void AddLearner() {
    CLI::App& app = Add(train_, "learner", "Pre-train with the actors that dial in",
                        "  roam learner slope --listen 127.0.0.1:7000");
    app.add_option("--listen", train_.listen, "Where actors dial; port 0 picks one")
        ->type_name("ADDR")
        ->required();
    AddTrainingFlags(app);
  }

  void AddActor() {
    CLI::App& app = Add(actor_, "actor", "Roll out trajectories for a learner",
                        "  roam actor --learner 127.0.0.1:7000 --envserver 127.0.0.1:7001");
    app.add_option("--learner", actor_.learner, "The learner")->type_name("ADDR")->required();
    app.add_option("--envserver", actor_.envserver, "An env server, or a name shared by several")
        ->type_name("ADDR")
        ->required();
    AddNetworkFlags(app, actor_.network);
  }

  void AddEnvServer() {
    CLI::App& app = Add(envserver_, "envserver", "Simulate environments for actors",
                        "  roam envserver --listen 127.0.0.1:7001");
    app.add_option("--listen", envserver_.listen, "Where actors dial; port 0 picks one")
        ->type_name("ADDR")
        ->required();
    AddNetworkFlags(app, envserver_.network);
  }

  void AddEval() {
    CLI::App& app = Add(eval_, "eval", "Score a run's policy on fresh episodes in every CMP",
                        "  roam eval runs/slope-0 --episodes 500 --json");
    app.add_option("RUN", eval_.run, "A run folder")->required();
    app.add_option("--episodes", eval_.episodes, "Per CMP, rounded up to whole groups")
        ->check(CLI::Range(1, kMaxTrajectories).description(""));
    app.add_option("--seed", eval_.seed, "Of the episodes; the run's by default")
        ->check(CLI::Range(int64_t{0}, std::numeric_limits<int64_t>::max()).description(""));
    app.add_option("--threads", eval_.threads, "All cores by default")
        ->check(CLI::Range(1, kMaxThreads).description(""));
    app.add_flag("--json", eval_.json, "Print JSON");
  }

  void AddEntropy() {
    CLI::App& app = Add(entropy_, "entropy", "Estimate the entropy of a file's rows, in nats",
                        "  roam entropy states.npy --k 30");
    entropy_.min_radius = kDefaultMinRadius;
    app.add_option("FILE", entropy_.file, "CSV or .npy, one point a row")->required();
    app.add_option("--k", entropy_.k, "Neighbours")->capture_default_str();
    app.add_option("--min-radius", entropy_.min_radius, "The floor on the distance to the k-th")
        ->capture_default_str();
    app.add_flag("--json", entropy_.json, "Print JSON");
  }

  void AddList() {
    Add(list_, "list", "List the presets, environments and tasks", "  roam list")
        .add_flag("--json", list_.json, "Print JSON");
  }

  const std::vector<std::string>& words_;
  CLI::App app_{"Pre-trains exploration policies without rewards.", "roam"};
  TrainCommand train_;
  ActorCommand actor_;
  EnvServerCommand envserver_;
  EvalCommand eval_;
  EntropyCommand entropy_;
  ListCommand list_;
  std::optional<Command> chosen_;
};

}  // namespace

absl::StatusOr<std::optional<Command>> ParseArguments(const std::vector<std::string>& words) {
  return Parser(words).Parse();
}

}  // namespace roam
