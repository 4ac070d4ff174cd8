#include <algorithm>
#include <utility>

#include <ATen/EmptyTensor.h>
#include <torch/csrc/autograd/custom_function.h>

#include "core/nn/kernels/kernel.h"

namespace roam {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// What rounding leaves of a gradient that is zero in theory.
constexpr double kStationary = 1e-12;

struct KernelCall : torch::CustomClassHolder {
  static c10::intrusive_ptr<KernelCall> Of(AutogradContext* context) {
    return c10::static_intrusive_pointer_cast<KernelCall>(context->saved_data["call"].toCapsule());
  }

  variable_list Backward(const Tensor& grad_outputs) const {
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    const Tensor grad_parameters = at::detail::empty_cpu(parameters.sizes(), at::kFloat);
    std::ranges::fill(Elements(grad_parameters), 0.0F);
    return {grad_parameters, kernel->Backward(Elements(parameters), grad_outputs.contiguous(),
                                              Elements(grad_parameters), to_inputs)};
  }

  std::unique_ptr<Kernel> kernel;
  Tensor parameters;
  bool to_inputs = false;
};

// NOLINTBEGIN(readability-identifier-naming): autograd names these methods.

// A backward pass is linear in the gradient that it is given, so its own is the tangent pass.
struct KernelBackward : torch::autograd::Function<KernelBackward> {
  static variable_list forward(AutogradContext* context, const Tensor& grad_outputs,
                               const c10::intrusive_ptr<KernelCall>& call) {
    context->saved_data["call"] = c10::IValue::make_capsule(call);
    variable_list gradients = call->Backward(grad_outputs);
    gradients.resize(call->to_inputs ? 2 : 1);
    return gradients;
  }

  static variable_list backward(AutogradContext* context, const variable_list& directions) {
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    const auto call = KernelCall::Of(context);
    return {call->kernel->Tangent(Elements(call->parameters), Elements(directions[0].contiguous()),
                                  call->to_inputs ? directions[1].contiguous() : Tensor()),
            Tensor()};
  }
};

struct KernelForward : torch::autograd::Function<KernelForward> {
  static Tensor forward(AutogradContext* context, const Tensor& parameters, const Tensor& inputs,
                        const c10::intrusive_ptr<KernelCall>& call) {
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    context->saved_data["call"] = c10::IValue::make_capsule(call);
    return call->kernel->Forward(Elements(parameters), inputs.contiguous());
  }

  static variable_list backward(AutogradContext* context, const variable_list& grad_outputs) {
    const auto call = KernelCall::Of(context);
    const bool twice = at::GradMode::is_enabled();
    TORCH_CHECK(!twice || !(grad_outputs[0].detach().abs().max().item<double>() > kStationary),
                "the CPU kernels have no second derivative here; use a Compute without kernels");
    variable_list gradients =
        twice ? KernelBackward::apply(grad_outputs[0], call) : call->Backward(grad_outputs[0]);
    gradients.resize(3);
    return gradients;
  }
};

// NOLINTEND(readability-identifier-naming)

}  // namespace

Tensor ApplyKernel(std::unique_ptr<Kernel> kernel, const Tensor& parameters, const Tensor& inputs) {
  if (!parameters.requires_grad() && !inputs.requires_grad()) {
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    return kernel->Forward(Elements(parameters), inputs.contiguous());
  }
  const auto call = c10::make_intrusive<KernelCall>();
  call->kernel = std::move(kernel);
  call->parameters = parameters;
  call->to_inputs = inputs.requires_grad();
  return KernelForward::apply(parameters, inputs, call);
}

}  // namespace roam
