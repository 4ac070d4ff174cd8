#pragma once

#include <memory>
#include <string>

#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

#include "absl/status/statusor.h"
#include "core/rpc/address.h"

namespace prometheus {
class Exposer;
class Registry;
}  // namespace prometheus

namespace roam {

// A process's Prometheus metrics. They are kept whether or not they are served.
//
// Threads: all calls may overlap, except Serve(). Metrics live as long as this object.
class Metrics {
 public:
  // `role` labels roam_build_info.
  explicit Metrics(const std::string& role);
  ~Metrics();
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;

  // Serves /metrics, and returns the address with any port 0 filled in.
  absl::StatusOr<Address> Serve(Address address);

  prometheus::Family<prometheus::Counter>& Counters(const std::string& name,
                                                    const std::string& help);
  prometheus::Family<prometheus::Gauge>& Gauges(const std::string& name, const std::string& help);
  prometheus::Counter& Counter(const std::string& name, const std::string& help);
  prometheus::Gauge& Gauge(const std::string& name, const std::string& help);
  // Buckets run from 10 microseconds to 100 seconds.
  prometheus::Histogram& Seconds(const std::string& name, const std::string& help);

 private:
  std::shared_ptr<prometheus::Registry> registry_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

// Raises a gauge for as long as it lives.
class GaugeHold {
 public:
  explicit GaugeHold(prometheus::Gauge& gauge) : gauge_(gauge) { gauge_.Increment(); }
  ~GaugeHold() { gauge_.Decrement(); }
  GaugeHold(const GaugeHold&) = delete;
  GaugeHold& operator=(const GaugeHold&) = delete;

 private:
  prometheus::Gauge& gauge_;
};

}  // namespace roam
