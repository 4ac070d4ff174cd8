#include "core/base/policy/convolution_settings.h"

#include "absl/strings/str_cat.h"
#include "core/base/env/spec.h"
#include "core/base/policy/architecture.h"

namespace roam {

std::vector<ConvolutionStage> ReadConvolutionStages(Settings settings) {
  std::vector<ConvolutionStage> stages;
  for (const int filters : settings.Integers("filters", {}, Between(1, kMaxLayerWidth))) {
    stages.push_back({.filters = filters, .kernel = 1});
  }
  if (stages.size() > kMaxLayers) {
    settings.Reject("filters", absl::StrCat("expected at most ", kMaxLayers, " stages"));
  }
  const auto read = [&](const char* key, int usual, int ConvolutionStage::* field) {
    const std::vector<int> values = settings.Integers(key, {usual}, Between(1, kMaxKernel));
    if (values.size() != 1 && values.size() != stages.size()) {
      settings.Reject(key, absl::StrCat("expected one number, or one for each of the ",
                                        stages.size(), " entries of filters, got ", values.size()));
      return;
    }
    for (size_t i = 0; i < stages.size(); ++i) stages[i].*field = values[i % values.size()];
  };
  read("kernels", 2, &ConvolutionStage::kernel);
  read("strides", 1, &ConvolutionStage::stride);
  read("pools", 1, &ConvolutionStage::pool);
  return stages;
}

}  // namespace roam
