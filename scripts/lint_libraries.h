// Library headers that most sources read. lint.sh precompiles them, which nearly halves its time.

#include <filesystem>
#include <future>
#include <thread>

#include <gmock/gmock.h>
#include <google/protobuf/map.h>
#include <google/protobuf/message.h>
#include <grpcpp/grpcpp.h>
#include <nlohmann/json.hpp>
#include <prometheus/family.h>

#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
