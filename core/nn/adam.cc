#include "core/nn/adam.h"

#include <ATen/Context.h>
#include <ATen/ops/_fused_adam.h>

#include "absl/cleanup/cleanup.h"

namespace roam {

void Adam::Step(const Tensor& gradient, double learning_rate, const Tensor& parameters,
                const Tensor& skip) {
  // The moments of a unit that has died decay for ever, and subnormal numbers are slow.
  at::globalContext().setFlushDenormal(true);
  const absl::Cleanup restore = [] { at::globalContext().setFlushDenormal(false); };
  at::_fused_adam_({parameters}, {gradient}, {mean}, {square}, {},
                   {parameters.new_full({}, ++steps)}, learning_rate, kBeta1, kBeta2,
                   /*weight_decay=*/0, /*eps=*/1e-8, /*amsgrad=*/false, /*maximize=*/false,
                   /*grad_scale=*/std::nullopt,
                   skip.defined() ? std::optional(skip) : std::nullopt);
}

}  // namespace roam
