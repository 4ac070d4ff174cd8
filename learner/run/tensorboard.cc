#include "learner/run/tensorboard.h"

#include <array>
#include <bit>

#include <google/protobuf/unknown_field_set.h>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "core/base/formats/bytes.h"
#include "core/base/json.h"

namespace roam {
namespace {

using Fields = google::protobuf::UnknownFieldSet;

// The numbers of the few fields that roam writes of TensorFlow's Event, Summary and Summary.Value.
constexpr int kWallTime = 1;
constexpr int kStep = 2;
constexpr int kFileVersion = 3;
constexpr int kSummary = 5;
constexpr int kValue = 1;
constexpr int kTag = 1;
constexpr int kSimpleValue = 2;

std::string Serialised(const Fields& fields) {
  std::string bytes;
  return fields.SerializeToString(&bytes) ? bytes : "";
}

// A TFRecord has a length and a payload, each followed by this.
std::string WithChecksum(std::string_view bytes) {
  const std::array<uint32_t, 1> masked = {std::rotr(Checksum(bytes), 15) + 0xa282ead8U};
  return absl::StrCat(bytes, AsBytes(masked));
}

std::string Record(const Fields& event) {
  const std::string payload = Serialised(event);
  const std::array<uint64_t, 1> length = {payload.size()};
  return WithChecksum(AsBytes(length)) + WithChecksum(payload);
}

void AddScalars(const Json& section, const std::string& prefix, Fields& summary) {
  for (const auto& [key, value] : section.items()) {
    if (value.is_object()) AddScalars(value, prefix + key + "/", summary);
    if (!value.is_number() || prefix + key == "epoch") continue;
    Fields scalar;
    scalar.AddLengthDelimited(kTag, prefix + key);
    scalar.AddFixed32(kSimpleValue, std::bit_cast<uint32_t>(value.get<float>()));
    summary.AddLengthDelimited(kValue, Serialised(scalar));
  }
}

}  // namespace

std::string EventEncoder::Header() {
  Fields event;
  event.AddLengthDelimited(kFileVersion, std::string("brain.Event:2"));
  return Record(event);
}

std::string EventEncoder::Encode(std::string_view metrics_line) {
  Json line = ParseJson(metrics_line).value_or(nullptr);
  if (!line.is_object() || !line["epoch"].is_number_unsigned()) return "";
  if (line["seconds"].is_number()) seconds_ += line["seconds"].get<double>();
  Fields summary;
  AddScalars(line, "", summary);
  Fields event;
  event.AddFixed64(kWallTime, std::bit_cast<uint64_t>(seconds_));
  event.AddVarint(kStep, line["epoch"].get<uint64_t>());
  event.AddLengthDelimited(kSummary, Serialised(summary));
  return Record(event);
}

}  // namespace roam
