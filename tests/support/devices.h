#pragma once

#include <vector>

#include "core/base/system/machine.h"
#include "core/nn/compute/device.h"
#include "tests/support/matchers.h"

namespace roam {

// The CPU, and a GPU wherever there is one. With ROAM_REQUIRE_GPU set, there must be one.
inline std::vector<Device> Devices() {
  const char* wanted = Variable("ROAM_REQUIRE_GPU").empty() ? "auto" : "cuda";
  std::vector<Device> devices = {Device()};
  if (const Device gpu = Must(ChooseDevice(wanted)); gpu.cuda()) devices.push_back(gpu);
  return devices;
}

}  // namespace roam
