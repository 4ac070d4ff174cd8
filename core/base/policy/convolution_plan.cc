#include "core/base/policy/convolution_plan.h"

#include "core/base/status.h"

namespace roam {
namespace {

constexpr double kMaxActivations = 1e9;

}  // namespace

ImageShape ConvolutionStage::Convolved(const ImageShape& input) const {
  const auto side = [&](int before) {
    return before < kernel ? 0 : (before - kernel) / stride + 1;
  };
  return {.height = side(input.height), .width = side(input.width), .channels = filters};
}

ImageShape ConvolutionStage::Pooled(const ImageShape& convolved) const {
  return {.height = convolved.height / pool, .width = convolved.width / pool, .channels = filters};
}

absl::Status ConvolutionPlan::Validate() const {
  ImageShape shape = image;
  for (size_t i = 0; i < stages.size(); ++i) {
    shape = stages[i].Pooled(stages[i].Convolved(shape));
    if (shape.size() == 0) {
      return BadInput("stage ", i, " leaves nothing of a ", image.height, " by ", image.width,
                      " image");
    }
  }
  if (static_cast<double>(Activations()) > kMaxActivations) {
    return BadInput("one image would take more than a billion activations");
  }
  return absl::OkStatus();
}

ImageShape ConvolutionPlan::Output() const {
  ImageShape shape = image;
  for (const ConvolutionStage& stage : stages) shape = stage.Pooled(stage.Convolved(shape));
  return shape;
}

std::vector<ParameterBlock> ConvolutionPlan::Layout() const {
  std::vector<ParameterBlock> blocks;
  for (size_t i = 0; i < stages.size(); ++i) {
    const ConvolutionStage& stage = stages[i];
    const int channels = i == 0 ? image.channels : stages[i - 1].filters;
    AppendBlock(absl::StrCat("convolutions.", i, ".weight"),
                {stage.filters, channels, stage.kernel, stage.kernel}, blocks);
    AppendBlock(absl::StrCat("convolutions.", i, ".bias"), {stage.filters}, blocks);
  }
  return blocks;
}

int64_t ConvolutionPlan::Activations() const {
  int64_t total = 0;
  ImageShape shape = image;
  for (const ConvolutionStage& stage : stages) {
    const ImageShape convolved = stage.Convolved(shape);
    total +=
        convolved.positions() * stage.kernel * stage.kernel * shape.channels + convolved.size();
    shape = stage.Pooled(convolved);
  }
  return total;
}

}  // namespace roam
