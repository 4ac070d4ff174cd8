#pragma once

#include <vector>

#include "core/nn/device.h"
#include "tests/support/matchers.h"

namespace roam {

// The CPU, and a GPU wherever there is one.
inline std::vector<Device> Devices() {
  std::vector<Device> devices = {Device()};
  if (const Device gpu = Must(ChooseDevice("auto")); gpu.cuda()) devices.push_back(gpu);
  return devices;
}

}  // namespace roam
