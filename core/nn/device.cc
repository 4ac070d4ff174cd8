#include "core/nn/device.h"

#include <ATen/detail/CUDAHooksInterface.h>

#include "absl/strings/numbers.h"
#include "core/base/status.h"

namespace roam {

std::string Device::name() const { return cuda() ? absl::StrCat("cuda:", cuda_index) : "cpu"; }

absl::StatusOr<Device> ChooseDevice(const std::string& setting) {
  if (setting == "cpu") return Device();
  int index = 0;
  const bool numbered =
      setting.starts_with("cuda:") && absl::SimpleAtoi(setting.substr(5), &index) && index >= 0;
  if (setting != "auto" && setting != "cuda" && !numbered) {
    return BadInput("expected auto, cpu, cuda or cuda:N");
  }
  const at::CUDAHooksInterface& cuda = at::detail::getCUDAHooks();
  const int gpus = cuda.hasCUDA() ? cuda.deviceCount() : 0;
  if (index < gpus) return Device{.cuda_index = index};
  if (setting == "auto") return Device();
  if (!cuda.hasCUDART()) {
    return BadInput("this build has no CUDA; use cpu, or build with ROAM_FLAVOUR=cuda ./run build");
  }
  if (gpus == 0) return BadInput("CUDA finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  return BadInput("expected a GPU from cuda:0 to cuda:", gpus - 1, ", got cuda:", index);
}

}  // namespace roam
