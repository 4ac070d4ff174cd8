#pragma once

#include <map>
#include <string>
#include <thread>

#include "core/base/system/files.h"

namespace roam {

// The body at "127.0.0.1:PORT/PATH".
std::string HttpGet(const std::string& location);

// The value of one series in a Prometheus page, such as `name{label="x"}`.
double MetricValue(const std::string& page, const std::string& series);

// Whether the standard gRPC health service at `address` answers SERVING.
bool IsHealthy(const std::string& address);

// Serves fixed files over HTTP on a free loopback port.
class FileServer {
 public:
  explicit FileServer(std::map<std::string, std::string> files);
  ~FileServer();
  FileServer(const FileServer&) = delete;
  FileServer& operator=(const FileServer&) = delete;

  std::string Url(const std::string& path) const;

 private:
  void Serve();

  std::map<std::string, std::string> files_;
  Descriptor listener_;
  int port_ = 0;
  std::thread thread_;
};

}  // namespace roam
