#include "core/base/policy/policy_file.h"

#include <numeric>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "core/base/config/settings.h"
#include "core/base/env/spec.h"
#include "core/base/json.h"
#include "core/base/policy/convolution_settings.h"
#include "core/base/policy/memory_settings.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr std::string_view kFormat = "1";
constexpr int kMaxMembers = 100'000;

Json ConvolutionToJson(const ConvolutionPlan& plan) {
  Json json = {{"image", {plan.image.height, plan.image.width, plan.image.channels}}};
  if (plan.image.planes > 1) json["planes"] = plan.image.planes;
  for (const ConvolutionStage& stage : plan.stages) {
    json["filters"].push_back(stage.filters);
    json["kernels"].push_back(stage.kernel);
    json["strides"].push_back(stage.stride);
    json["pools"].push_back(stage.pool);
  }
  return json;
}

ConvolutionPlan ReadConvolution(Settings settings, int observation_width) {
  const std::vector<int> sides = settings.Integers("image", {}, Between(1, kMaxWidth));
  ConvolutionPlan plan{.image = {}, .stages = ReadConvolutionStages(settings)};
  if (sides.size() == 3) plan.image = ImageShape::From(sides, /*channels_first=*/false);
  plan.image.planes = settings.Integer("planes", 1, Between(1, kMaxWidth));
  if (plan.image.size() != observation_width || plan.image.channels % plan.image.planes != 0) {
    settings.Reject("image", "expected the height, width and channels of the observation");
  } else if (const absl::Status valid = plan.Validate(); !valid.ok()) {
    settings.Reject("", valid.message());
  }
  return plan;
}

Json ArchitectureToJson(const PolicyArchitecture& architecture) {
  Json json = {{"observation_width", architecture.observation_width},
               {"hidden", architecture.hidden},
               {"activation", architecture.activation == Activation::kRelu ? "relu" : "tanh"},
               {"distribution", architecture.gaussian() ? "gaussian" : "categorical"},
               {"outputs", architecture.outputs}};
  WriteMemoryPlan(architecture.memory, json);
  if (architecture.normalised) json["normalised"] = true;
  if (architecture.clipped) json["clipped"] = true;
  if (architecture.input_scale != 1) json["input_scale"] = architecture.input_scale;
  if (!architecture.origin.empty()) json["origin"] = architecture.origin;
  if (!architecture.scaling.empty()) {
    json["action_centre"] = architecture.scaling.centre;
    json["action_reach"] = architecture.scaling.reach;
  }
  if (!architecture.branches.empty()) json["branches"] = architecture.branches;
  if (architecture.hold > 1) json["hold"] = architecture.hold;
  if (architecture.layer_norm) json["layer_norm"] = true;
  if (architecture.squashed) json["squashed"] = true;
  if (architecture.octaves > 0) json["octaves"] = architecture.octaves;
  if (architecture.context_width > 0) json["context_width"] = architecture.context_width;
  if (architecture.observation_choices > 0)
    json["observation_choices"] = architecture.observation_choices;
  if (architecture.convolutional())
    json["convolution"] = ConvolutionToJson(architecture.convolution);
  return json;
}

void ReadActing(Settings settings, PolicyArchitecture& architecture) {
  architecture.hold = settings.Integer("hold", 1, Between(1, kMaxHold));
  if (!architecture.gaussian()) {
    const std::vector<int>& sizes = architecture.branches =
        settings.Integers("branches", {}, Between(1, kMaxWidth));
    if (!sizes.empty() &&
        std::reduce(sizes.begin(), sizes.end(), int64_t{0}) != architecture.outputs) {
      settings.Reject("branches", "expected them to add up to the outputs");
    }
    return;
  }
  architecture.squashed = settings.Flag("squashed", false);
  const ActionScaling& scaling =
      architecture.scaling = {.centre = settings.Numbers("action_centre", {}),
                              .reach = settings.Numbers("action_reach", {}, Positive())};
  if (scaling.centre.size() != scaling.reach.size() ||
      (!scaling.empty() && std::ssize(scaling.centre) != architecture.outputs)) {
    settings.Reject("action_centre", "expected a centre and a reach for each output");
  }
}

PolicyArchitecture ReadArchitecture(Settings settings) {
  PolicyArchitecture architecture{
      .observation_width = settings.Integer("observation_width", kRequired, Between(1, kMaxWidth)),
      .hidden = settings.Integers("hidden", {}, Between(1, kMaxLayerWidth)),
      .activation = settings.Option<Activation>("activation", {"relu", "tanh"}),
      .distribution = settings.Option<Distribution>("distribution", {"gaussian", "categorical"}),
      .outputs = settings.Integer("outputs", kRequired, Between(1, kMaxWidth))};
  architecture.memory = ReadMemoryPlan(settings, MemoryKind::kNone);
  architecture.layer_norm = settings.Flag("layer_norm", false);
  ReadActing(settings, architecture);
  architecture.context_width = settings.Integer("context_width", 0, Between(0, kMaxWidth));
  if (settings.Has("convolution")) {
    architecture.convolution =
        ReadConvolution(settings.Section("convolution"), architecture.observation_width);
  } else if (architecture.observation_width == 1) {
    architecture.observation_choices =
        settings.Integer("observation_choices", 0, Between(0, kMaxWidth));
  }
  if (architecture.hidden.size() > kMaxLayers) settings.Reject("hidden", "too many layers");
  if (architecture.observation_choices > 0) {
    architecture.memory.grid = {};
    return architecture;
  }
  architecture.normalised = settings.Flag("normalised", false);
  architecture.clipped = architecture.normalised && settings.Flag("clipped", false);
  architecture.input_scale = settings.Number("input_scale", 1, Positive());
  architecture.octaves = settings.Integer("octaves", 0, Between(0, kMaxOctaves));
  architecture.origin = settings.Numbers("origin", {});
  const absl::Status grid = architecture.memory.ValidateGrid(architecture.observation_width);
  if (architecture.memory.over_cells && !grid.ok()) settings.Reject("traces", grid.message());
  return architecture;
}

std::vector<ParameterBlock> NormaliserLayout(const PolicyArchitecture& architecture) {
  std::vector<ParameterBlock> blocks;
  if (!architecture.normalised) return blocks;
  AppendBlock("observation.mean", {architecture.observation_width}, blocks);
  AppendBlock("observation.scale", {architecture.observation_width}, blocks);
  return blocks;
}

std::vector<ParameterBlock> SeenLayout(const PolicyArchitecture& architecture) {
  std::vector<ParameterBlock> blocks;
  if (!architecture.clipped) return blocks;
  AppendBlock("observation.low", {architecture.observation_width}, blocks);
  AppendBlock("observation.high", {architecture.observation_width}, blocks);
  return blocks;
}

// A single policy is its own only member.
std::string MemberPrefix(std::string_view prefix, bool mixture, int member) {
  return mixture ? absl::StrCat(prefix, "members.", member, ".") : std::string(prefix);
}

}  // namespace

std::string EncodePolicy(const PolicyWeights& weights) {
  TensorFile file;
  file.metadata["roam_format"] = kFormat;
  PutPolicy(weights, "", file);
  return EncodeSafetensors(file);
}

absl::StatusOr<PolicyWeights> DecodePolicy(std::string_view bytes) {
  ROAM_ASSIGN_OR_RETURN(TensorFile file, DecodeSafetensors(bytes));
  if (file.metadata["roam_format"] != kFormat) {
    return BadInput("not a policy of format ", kFormat, ": its metadata has roam_format ",
                    Quoted(file.metadata["roam_format"]));
  }
  return GetPolicy("", file);
}

int64_t MostMembers(const PolicyArchitecture& architecture) {
  // With the longest name, shape and offsets. The rest of the header is left to a checkpoint.
  constexpr int64_t kBytesPerTensor = 160;
  constexpr int64_t kRoom = kMaxSafetensorsHeaderBytes / 4 * 3;
  return std::min<int64_t>(kMaxMembers,
                           kRoom / (kBytesPerTensor * std::ssize(architecture.Layout())));
}

void PutPolicy(const PolicyWeights& weights, std::string_view prefix, TensorFile& file) {
  const PolicyArchitecture& architecture = weights.architecture;
  Json json = ArchitectureToJson(architecture);
  const int members = std::max(1, static_cast<int>(weights.shares.size()));
  if (weights.mixture()) {
    json["members"] = members;
    PutBlocks(OneBlock("shares", {members}), weights.shares, prefix, file);
  }
  file.metadata[absl::StrCat(prefix, "architecture")] = json.dump();
  PutBlocks(NormaliserLayout(architecture), weights.normaliser, prefix, file);
  PutBlocks(SeenLayout(architecture), weights.seen, prefix, file);
  for (int member = 0; member < members; ++member) {
    PutBlocks(architecture.Layout(),
              Rows(weights.parameters, architecture.ParameterCount(), member),
              MemberPrefix(prefix, weights.mixture(), member), file);
  }
}

absl::StatusOr<PolicyWeights> GetPolicy(std::string_view prefix, const TensorFile& file) {
  const auto text = file.metadata.find(absl::StrCat(prefix, "architecture"));
  if (text == file.metadata.end()) return BadInput("the ", prefix, "architecture is missing");
  ROAM_ASSIGN_OR_RETURN(const Json json, ParseJson(text->second));
  SettingsReader reader(json, "architecture");
  Settings settings = reader.Root();
  PolicyWeights weights{.architecture = ReadArchitecture(settings), .parameters = {}};
  const int members = settings.Integer("members", 0, Between(1, kMaxMembers));
  ROAM_RETURN_IF_ERROR(reader.Finish());

  if (members > 0) {
    ROAM_ASSIGN_OR_RETURN(weights.shares, GetBlocks(OneBlock("shares", {members}), prefix, file));
    if (std::ranges::min(weights.shares) <= 0) return BadInput("expected positive shares");
  }
  ROAM_ASSIGN_OR_RETURN(weights.normaliser,
                        GetBlocks(NormaliserLayout(weights.architecture), prefix, file));
  ROAM_ASSIGN_OR_RETURN(weights.seen, GetBlocks(SeenLayout(weights.architecture), prefix, file));
  for (int member = 0; member < std::max(1, members); ++member) {
    ROAM_ASSIGN_OR_RETURN(
        const Floats part,
        GetBlocks(weights.architecture.Layout(), MemberPrefix(prefix, members > 0, member), file));
    weights.parameters.insert(weights.parameters.end(), part.begin(), part.end());
  }
  return weights;
}

void PutBlocks(const std::vector<ParameterBlock>& layout, std::span<const float> values,
               std::string_view prefix, TensorFile& file) {
  for (const ParameterBlock& block : layout) {
    const auto part = values.subspan(block.offset, block.size);
    const std::string name = absl::StrCat(prefix, block.name);
    if (file.tensors.contains(name)) throw std::logic_error("two tensors are named " + name);
    file.tensors[name] = {.shape = block.shape, .values = {part.begin(), part.end()}};
  }
}

absl::StatusOr<Floats> GetBlocks(const std::vector<ParameterBlock>& layout, std::string_view prefix,
                                 const TensorFile& file) {
  Floats values;
  for (const ParameterBlock& block : layout) {
    const std::string name = absl::StrCat(prefix, block.name);
    const auto found = file.tensors.find(name);
    if (found == file.tensors.end()) return BadInput("the tensor ", name, " is missing");
    const NamedTensor& tensor = found->second;
    if (tensor.shape != block.shape) {
      return BadInput("the tensor ", name, " has shape [", absl::StrJoin(tensor.shape, ", "),
                      "]; expected [", absl::StrJoin(block.shape, ", "), "]");
    }
    if (FirstNonFinite(tensor.values)) return BadInput("the tensor ", name, " is not finite");
    values.insert(values.end(), tensor.values.begin(), tensor.values.end());
  }
  return values;
}

}  // namespace roam
