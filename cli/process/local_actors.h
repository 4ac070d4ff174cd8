#pragma once

#include <stop_token>
#include <thread>

#include "absl/status/status.h"
#include "core/rpc/address.h"

namespace roam {

// Keeps `count` actors running on this machine, each with an env server of its own, and replaces
// those that die. If they cannot be kept running, it requests `give_up`.
class LocalActors {
 public:
  LocalActors(int count, const Address& learner, std::stop_source give_up);

  // Ends the processes, and says why it gave up if it did.
  absl::Status Stop();

 private:
  absl::Status failure_;
  std::jthread supervisor_;
};

}  // namespace roam
