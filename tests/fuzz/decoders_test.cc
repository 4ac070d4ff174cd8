// Every decoder and file reader of roam's own must answer damaged input with InvalidArgument, or
// with something that the rest of roam can use. ROAM_FUZZ_ROUNDS and ROAM_FUZZ_SEED make a longer
// or another pass.

#include <functional>

#include "absl/log/globals.h"
#include "absl/strings/escaping.h"
#include "core/base/config/document.h"
#include "core/base/config/presets.h"
#include "core/base/conformance/random_play.h"
#include "core/base/env/spec_json.h"
#include "core/base/formats/table.h"
#include "core/base/image/canvas.h"
#include "core/base/policy/policy_file.h"
#include "core/base/system/machine.h"
#include "core/nn/policy.h"
#include "core/rpc/chunks.h"
#include "core/rpc/messages.h"
#include "learner/entropy/visitation.h"
#include "tests/support/corridor.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"
#include "tests/support/mutator.h"
#include "tests/support/scoring.h"

namespace roam {
namespace {

int NumberIn(const char* variable, int usual) {
  return Variable(variable).empty() ? usual : std::stoi(Variable(variable));
}

void Fuzz(const std::vector<std::string>& samples,
          const std::function<absl::Status(const std::string&)>& decode) {
  for (const std::string& sample : samples) ASSERT_EQ(decode(sample), absl::OkStatus());
  // Protobuf would log every string that is not UTF-8.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  Mutator mutator(NumberIn("ROAM_FUZZ_SEED", 0));
  const int rounds = NumberIn("ROAM_FUZZ_ROUNDS", 2000);
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    const std::string input = mutator.Mutate(samples[mutator.Below(samples.size())]);
    const absl::Status status = Catching("the decoder", [&] { return decode(input); });
    ASSERT_TRUE(status.ok() || absl::IsInvalidArgument(status))
        << status << "\non " << absl::CEscape(input);
    accepted += status.ok() ? 1 : 0;
  }
  // Otherwise the mutations are too rough or too gentle to test anything.
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, rounds);
}

template <typename Message>
absl::StatusOr<Message> Parse(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) return BadInput("not a message");
  return message;
}

// What was accepted must work.
absl::Status MustWork(const absl::Status& status) {
  return status.ok() ? status
                     : absl::InternalError(absl::StrCat("accepted, but then: ", status.message()));
}

absl::Status UseSpec(const absl::StatusOr<EnvSpec>& spec) {
  ROAM_RETURN_IF_ERROR(spec.status());
  RolloutPlan().DrawCmp(*spec, 0);
  if (spec->heatmap) Visitation(*spec->heatmap).Add(Trajectories(*spec, 1, 1));
  return MustWork(SpecFromJson(SpecToJson(*spec)).status());
}

std::vector<EnvSpec> Specs() {
  return {World("extends: slope").spec, World(kCorridorConfig).spec, World("extends: ant-xy").spec,
          World("extends: mountain-car").spec};
}

TEST(Fuzz, Configs) {
  std::vector<std::string> samples = {kSmallSlope,
                                      Contents(SourcePath("tests/data/run-format-1/config.yaml")),
                                      "policy: &a {hidden: [3]}\nenv: {x: *a, y: {<<: *a}}\n"};
  for (const Preset& preset : Presets()) samples.emplace_back(preset.text);
  Fuzz(samples, [](const std::string& text) { return ParseConfig(text).status(); });
}

TEST(Fuzz, EnvSettings) {
  std::vector<std::string> samples;
  for (const char* preset : {"slope", "gridworld", "mountain-car", "minigrid"})
    samples.push_back(World(absl::StrCat("extends: ", preset)).spec.settings);
  samples.push_back(
      World("env: {type: mjcf, model: crawler.xml, features: [0, torso.y], cmps: [mass: [1, 2]]}")
          .spec.settings);
  LocalEnvs envs(TestEnvTypes());
  Fuzz(samples, [&](const std::string& settings) -> absl::Status {
    ROAM_ASSIGN_OR_RETURN(const auto env, envs.Open({.settings = settings, .slots = 1}));
    return MustWork(PlayAtRandom(*env, {{}}, 2).status());
  });
}

TEST(Fuzz, Tables) {
  const auto check = [](const absl::StatusOr<Table>& table) {
    if (!table.ok() || table->rows * table->columns == std::ssize(table->values))
      return table.status();
    return absl::InternalError("the shape does not fit the values");
  };
  Fuzz({"x,y\n1,2.5\n-3e2,4\n", "\xEF\xBB\xBF;\"a\";b\r\n# note\r\nr1;1,5;2\r\nr2;3;4\r\n",
        "1 2\n3\t4\n"},
       [&](const std::string& text) { return check(ParseCsv(text, "fuzz.csv")); });
  Fuzz({Contents(SourcePath("tests/data/npy/vector.npy"))},
       [&](const std::string& bytes) { return check(ParseNpy(bytes)); });
}

TEST(Fuzz, Policies) {
  Fuzz({EncodePolicy(World(kCorridorConfig).FreshPolicy()),
        EncodePolicy(World(kSmallMiniGrid).FreshPolicy()),
        EncodePolicy(World(kCorridorConfig, {"env.discrete=true"}).FreshPolicy())},
       [](const std::string& bytes) -> absl::Status {
         ROAM_ASSIGN_OR_RETURN(const PolicyWeights weights, DecodePolicy(bytes));
         std::vector<Rng> noise(1);
         std::vector<float> action(weights.architecture.action_width());
         return MustWork(
             Must(MakePolicy(weights))
                 ->StartSession(1, std::vector<float>(weights.architecture.context_width))
                 ->Act(std::vector<float>(weights.architecture.observation_width), noise, action));
       });
}

TEST(Fuzz, SpecsInFilesAndOnTheWire) {
  std::vector<std::string> files;
  std::vector<std::string> messages;
  for (const EnvSpec& spec : Specs()) {
    files.push_back(SpecToJson(spec));
    messages.push_back(ToProto(spec).SerializeAsString());
  }
  Fuzz(files, [](const std::string& text) { return UseSpec(SpecFromJson(text)); });
  Fuzz(messages, [](const std::string& bytes) -> absl::Status {
    ROAM_ASSIGN_OR_RETURN(const auto message, Parse<v1::EnvSpec>(bytes));
    return UseSpec(FromProto(message));
  });
}

TEST(Fuzz, PlansAndTrajectories) {
  World world(kCorridorConfig, {"env.discrete=true", "rollout.horizon=4"});
  RolloutPlan plan = world.Plan();
  plan.cmps = {0, 0};
  Fuzz({ToProto(plan).SerializeAsString()}, [&](const std::string& bytes) -> absl::Status {
    ROAM_ASSIGN_OR_RETURN(const auto message, Parse<v1::RolloutPlan>(bytes));
    ROAM_ASSIGN_OR_RETURN(const RolloutPlan decoded, FromProto(message, world.spec));
    decoded.DrawCmp(world.spec, decoded.groups() - 1);
    return decoded.SizeOfShard(decoded.shards() - 1) > 0 ? absl::OkStatus()
                                                         : absl::InternalError("an empty shard");
  });

  const PolicyWeights policy = world.FreshPolicy();
  Fuzz({PackTrajectories(world.Collect(plan, policy))},
       [&](const std::string& bytes) -> absl::Status {
         ROAM_ASSIGN_OR_RETURN(
             const Trajectories batch,
             UnpackTrajectories(bytes, world.spec, plan.trajectories, plan.horizon));
         return MustWork(LogProbsOf(policy, batch).status());
       });
}

TEST(Fuzz, ResetsStatesAndPictures) {
  World world("env: {type: mountain-car, cmps: [power: [0, 0.01]]}");
  const auto env = Must(world.envs.Open({.settings = world.config.env_settings, .slots = 2}));
  Fuzz({ToProto({{Player().ResetOf(world.spec, 0), Player().ResetOf(world.spec, 1)}})
            .SerializeAsString()},
       [&](const std::string& bytes) -> absl::Status {
         ROAM_ASSIGN_OR_RETURN(const auto message, Parse<v1::SimulateRequest::Reset>(bytes));
         return env->Reset(FromProto(message));
       });
  Fuzz({ToProto(env->states()).SerializeAsString()}, [&](const std::string& bytes) -> absl::Status {
    ROAM_ASSIGN_OR_RETURN(const auto message, Parse<v1::SimulateResponse::States>(bytes));
    SlotStates states(world.spec, 2);
    return FromProto(message, states);
  });
  Fuzz({ToProto(Picture{.width = 3, .height = 2, .pixels = std::vector<uint8_t>(18)})
            .SerializeAsString()},
       [](const std::string& bytes) -> absl::Status {
         ROAM_ASSIGN_OR_RETURN(const auto message, Parse<v1::SimulateResponse::Picture>(bytes));
         ROAM_ASSIGN_OR_RETURN(const Picture picture, FromProto(message));
         Canvas(16, 16).Paste(picture, {.x = 0, .y = 0}, 16);
         return absl::OkStatus();
       });
}

TEST(Fuzz, Addresses) {
  Fuzz({"127.0.0.1:7000", "[::1]:80", "learner.svc:7", "7000"},
       [](const std::string& text) -> absl::Status {
         ROAM_ASSIGN_OR_RETURN(const Address address, Address::Parse(text));
         return MustWork(Address::Parse(address.ToString()).status());
       });
}

}  // namespace
}  // namespace roam
