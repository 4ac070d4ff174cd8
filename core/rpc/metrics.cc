#include "core/rpc/metrics.h"

#include <prometheus/exposer.h>
#include <prometheus/registry.h>

#include "absl/strings/str_cat.h"
#include "core/base/system/machine.h"

namespace roam {

Metrics::Metrics(const std::string& role) : registry_(std::make_shared<prometheus::Registry>()) {
  Gauges("roam_build_info", "Always 1; the labels describe the process.")
      .Add({{"role", role}, {"build", BuildId()}, {"instruction_set", InstructionSet()}})
      .Set(1);
}

Metrics::~Metrics() = default;

absl::StatusOr<Address> Metrics::Serve(Address address) {
  if (address.host == "localhost") address.host = "127.0.0.1";  // The web server takes no names.
  try {
    exposer_ = std::make_unique<prometheus::Exposer>(address.ToString());
  } catch (const std::exception&) {
    return absl::UnavailableError(
        absl::StrCat("cannot serve metrics on ", address.ToString(),
                     ": the port is in use, or the address is not this host's"));
  }
  exposer_->RegisterCollectable(registry_);
  address.port = exposer_->GetListeningPorts().front();
  return address;
}

prometheus::Family<prometheus::Counter>& Metrics::Counters(const std::string& name,
                                                           const std::string& help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(*registry_);
}

prometheus::Family<prometheus::Gauge>& Metrics::Gauges(const std::string& name,
                                                       const std::string& help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(*registry_);
}

prometheus::Counter& Metrics::Counter(const std::string& name, const std::string& help) {
  return Counters(name, help).Add({});
}

prometheus::Gauge& Metrics::Gauge(const std::string& name, const std::string& help) {
  return Gauges(name, help).Add({});
}

prometheus::Histogram& Metrics::Seconds(const std::string& name, const std::string& help) {
  const prometheus::Histogram::BucketBoundaries buckets = {
      1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100};
  return prometheus::BuildHistogram().Name(name).Help(help).Register(*registry_).Add({}, buckets);
}

}  // namespace roam
