#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/config/document.h"
#include "core/base/run/run_config.h"

namespace roam {

// Fills in the keys that a config leaves open, one by one. A resumed run keeps what it chose.
class Choices {
 public:
  // `document` must outlive this, as must `stored`, the settings of the run to resume, if any.
  Choices(Document& document, RunConfig config, const RunConfig* stored);

  // As of the last Reread().
  const RunConfig& config() const { return config_; }
  absl::Status Reread();

  bool Given(const std::string& key) const { return document_.Has(key); }

  // Whether the key is for the caller to Set(): it is not given, is read by this run, and has no
  // stored value, which this would fill in.
  bool Open(const std::string& key);
  void Set(const std::string& key, const Json& value, const std::string& why);

  // Both at once.
  void Choose(const std::string& key, const Json& value, const std::string& why) {
    if (Open(key)) Set(key, value, why);
  }

  // Says something that no key holds.
  void Note(std::string line) { made_.push_back({.why = std::move(line), .assignments = {}}); }

  // The choices that differ from the plain defaults, a line for each reason.
  std::vector<std::string> Lines() const;

 private:
  struct Made {
    std::string why;
    std::vector<std::string> assignments;
  };

  Document& document_;
  RunConfig config_;
  Json plain_;
  Json stored_;
  std::vector<Made> made_;
};

}  // namespace roam
