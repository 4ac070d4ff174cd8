#include "core/base/policy/policy_file.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "core/base/config/settings.h"
#include "core/base/env/spec.h"
#include "core/base/json.h"
#include "core/base/policy/convolution_settings.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace roam {
namespace {

constexpr std::string_view kFormat = "1";

Json ConvolutionToJson(const ConvolutionPlan& plan) {
  Json json = {{"image", {plan.image.height, plan.image.width, plan.image.channels}}};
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
  if (sides.size() == 3) plan.image = {.height = sides[0], .width = sides[1], .channels = sides[2]};
  if (plan.image.size() != observation_width) {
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
               {"outputs", architecture.outputs},
               {"memory", "none"}};
  if (architecture.observation_choices > 0)
    json["observation_choices"] = architecture.observation_choices;
  if (architecture.convolutional())
    json["convolution"] = ConvolutionToJson(architecture.convolution);
  return json;
}

absl::StatusOr<PolicyArchitecture> ArchitectureFromJson(std::string_view text) {
  ROAM_ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  SettingsReader reader(json, "architecture");
  Settings settings = reader.Root();
  PolicyArchitecture architecture{
      .observation_width = settings.Integer("observation_width", kRequired, Between(1, kMaxWidth)),
      .hidden = settings.Integers("hidden", {}, Between(1, kMaxLayerWidth)),
      .activation = settings.Option<Activation>("activation", {"relu", "tanh"}),
      .distribution = settings.Option<Distribution>("distribution", {"gaussian", "categorical"}),
      .outputs = settings.Integer("outputs", kRequired, Between(1, kMaxWidth))};
  settings.Choice("memory", "none", {"none"});
  if (settings.Has("convolution")) {
    architecture.convolution =
        ReadConvolution(settings.Section("convolution"), architecture.observation_width);
  } else if (architecture.observation_width == 1) {
    architecture.observation_choices =
        settings.Integer("observation_choices", 0, Between(0, kMaxWidth));
  }
  if (architecture.hidden.size() > kMaxLayers) settings.Reject("hidden", "too many layers");
  ROAM_RETURN_IF_ERROR(reader.Finish());
  return architecture;
}

}  // namespace

std::string EncodePolicy(const PolicyWeights& weights) {
  TensorFile file;
  file.metadata["roam_format"] = kFormat;
  file.metadata["architecture"] = ArchitectureToJson(weights.architecture).dump();
  PutParameters(weights.architecture, weights.parameters, "", file);
  return EncodeSafetensors(file);
}

absl::StatusOr<PolicyWeights> DecodePolicy(std::string_view bytes) {
  ROAM_ASSIGN_OR_RETURN(TensorFile file, DecodeSafetensors(bytes));
  if (file.metadata["roam_format"] != kFormat) {
    return BadInput("not a policy of format ", kFormat, ": its metadata has roam_format ",
                    Quoted(file.metadata["roam_format"]));
  }
  PolicyWeights weights;
  ROAM_ASSIGN_OR_RETURN(weights.architecture, ArchitectureFromJson(file.metadata["architecture"]));
  ROAM_ASSIGN_OR_RETURN(weights.parameters, GetParameters(weights.architecture, "", file));
  return weights;
}

void PutParameters(const PolicyArchitecture& architecture, std::span<const float> values,
                   std::string_view prefix, TensorFile& file) {
  for (const ParameterBlock& block : architecture.Layout()) {
    const auto part = values.subspan(block.offset, block.size);
    file.tensors[absl::StrCat(prefix, block.name)] = {.shape = block.shape,
                                                      .values = {part.begin(), part.end()}};
  }
}

absl::StatusOr<Floats> GetParameters(const PolicyArchitecture& architecture,
                                     std::string_view prefix, const TensorFile& file) {
  Floats values;
  for (const ParameterBlock& block : architecture.Layout()) {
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
