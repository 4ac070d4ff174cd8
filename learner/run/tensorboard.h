#pragma once

#include <string>
#include <string_view>

namespace roam {

// Turns the lines of metrics.jsonl, one after another, into a TensorBoard event file.
class EventEncoder {
 public:
  // What the file starts with.
  static std::string Header();

  // Every number of the line, outside lists, as a scalar. The wall time counts training seconds, so
  // that the file follows from the metrics alone.
  std::string Encode(std::string_view metrics_line);

 private:
  double seconds_ = 0;
};

}  // namespace roam
