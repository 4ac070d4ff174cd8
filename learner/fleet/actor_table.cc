#include "learner/fleet/actor_table.h"

#include <utility>

namespace roam {

ActorTable::Entry::Entry(ActorTable& table, ActorInfo info, std::function<void()> cancel)
    : table_(table) {
  const absl::MutexLock lock(table_.mutex_);
  row_ = table_.rows_.insert(table_.rows_.end(),
                             {.info = std::move(info), .cancel = std::move(cancel)});
}

ActorTable::Entry::~Entry() {
  const absl::MutexLock lock(table_.mutex_);
  table_.rows_.erase(row_);
}

void ActorTable::Entry::Update(const ActorInfo& info) {
  const absl::MutexLock lock(table_.mutex_);
  row_->info = info;
}

void ActorTable::Entry::ExpectWithin(std::optional<double> seconds) {
  const absl::MutexLock lock(table_.mutex_);
  row_->patience_seconds = seconds;
  row_->waited.Restart();
}

bool ActorTable::Entry::Expired() const {
  const absl::MutexLock lock(table_.mutex_);
  return row_->expired;
}

size_t ActorTable::Sessions() {
  const absl::MutexLock lock(mutex_);
  return rows_.size();
}

std::vector<ActorInfo> ActorTable::Joined() {
  const absl::MutexLock lock(mutex_);
  std::vector<ActorInfo> actors;
  for (const Row& row : rows_) {
    if (row.info.joined) actors.push_back(row.info);
  }
  return actors;
}

void ActorTable::Expire() {
  const absl::MutexLock lock(mutex_);
  for (Row& row : rows_) {
    const bool late = row.patience_seconds && row.waited.Seconds() > *row.patience_seconds;
    if (late && !std::exchange(row.expired, true)) row.cancel();
  }
}

}  // namespace roam
