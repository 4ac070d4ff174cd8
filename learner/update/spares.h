#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace roam {

// Lends out working space, of which at most one a thread is ever made.
template <typename T>
class Spares {
 public:
  template <typename Make, typename Use>
  absl::Status With(const Make& make, const Use& use) {
    std::unique_lock lock(mutex_);
    if (free_.empty()) free_.push_back(make());
    std::unique_ptr<T> spare = std::move(free_.back());
    free_.pop_back();
    lock.unlock();
    absl::Status status = use(*spare);
    lock.lock();
    free_.push_back(std::move(spare));
    return status;
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> free_;
};

}  // namespace roam
