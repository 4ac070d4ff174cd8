#include "core/nn/compute/device.h"

#include <filesystem>

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <dlfcn.h>

#include "absl/strings/numbers.h"
#include "core/base/status.h"

namespace roam {
namespace {

// The wheel is not linked to LibTorch's CUDA half, since the user's PyTorch may have none. Loading
// it registers its kernels, and must come before LibTorch first looks for them.
absl::Status LoadCudaKernels() {
  Dl_info cpu_half{};
  dladdr(reinterpret_cast<void*>(&at::get_num_threads), &cpu_half);
  const auto cuda_half =
      std::filesystem::path(cpu_half.dli_fname).replace_filename("libtorch_cuda.so");
  if (!exists(cuda_half) || dlopen(cuda_half.c_str(), RTLD_LAZY | RTLD_GLOBAL) != nullptr) {
    return absl::OkStatus();
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps a message for each thread.
  return BadInput("LibTorch's CUDA kernels do not load: ", dlerror());
}

bool HasCudaDriver() { return dlopen("libcuda.so.1", RTLD_LAZY) != nullptr; }

}  // namespace

std::string Device::name() const { return cuda() ? absl::StrCat("cuda:", cuda_index) : "cpu"; }

absl::StatusOr<Device> ChooseDevice(const std::string& setting) {
  // Without a driver there is no GPU, and the kernels are a gigabyte to load.
  if (setting == "cpu" || (setting == "auto" && !HasCudaDriver())) return Device();
  int index = 0;
  const bool numbered =
      setting.starts_with("cuda:") && absl::SimpleAtoi(setting.substr(5), &index) && index >= 0;
  if (setting != "auto" && setting != "cuda" && !numbered) {
    return BadInput("expected auto, cpu, cuda or cuda:N");
  }
  ROAM_RETURN_IF_ERROR(LoadCudaKernels());
  const at::CUDAHooksInterface& cuda = at::detail::getCUDAHooks();
  const int gpus = cuda.hasCUDA() ? cuda.deviceCount() : 0;
  if (index < gpus) {
    // The environment may ask for TF32, whose errors of 1e-3 would add up along a trajectory.
    at::globalContext().setAllowTF32CuBLAS(false);
    at::globalContext().setAllowTF32CuDNN(false);
    return Device{.cuda_index = index};
  }
  if (setting == "auto") return Device();
  if (!cuda.hasCUDART()) {
    return BadInput(
        "this build has no CUDA; use cpu, build with ROAM_FLAVOUR=cuda ./run build, or give the "
        "wheel a PyTorch that has it");
  }
  if (gpus == 0) return BadInput("CUDA finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
  return BadInput("expected a GPU from cuda:0 to cuda:", gpus - 1, ", got cuda:", index);
}

}  // namespace roam
