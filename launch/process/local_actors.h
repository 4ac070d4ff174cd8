#pragma once

#include <stop_token>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "core/rpc/address.h"
#include "launch/process/child.h"

namespace roam {

// Keeps actors running on this machine, with their env servers, and replaces those that die or
// freeze. If they cannot be kept running, it requests `give_up`.
class LocalActors {
 public:
  struct Options {
    int count = 0;
    Address learner;
    std::vector<Address> envservers;  // The actors take these in turn.
    Child::Command start_envserver;   // If there are none, each gets one of its own.
    std::map<std::string, std::string> actor_variables;
  };

  LocalActors(Options options, std::stop_source give_up);

  // Ends the processes, and says why it gave up if it did.
  absl::Status Stop();

 private:
  absl::Status failure_;
  std::jthread supervisor_;
};

}  // namespace roam
