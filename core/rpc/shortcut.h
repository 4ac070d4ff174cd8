#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "core/base/system/files.h"

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace roam {

// A Unix socket that carries a Simulate stream's messages between two processes of one user on one
// machine. gRPC passes each message through several threads, which costs more than most
// simulators' steps. `SimulateRequest.Open.shortcut` states the contract.
class Shortcut {
 public:
  static constexpr int64_t kLargestMessageBytes = 64 << 10;
  enum class Arrival : uint8_t { kMessage, kNothingYet, kClosed };

  // Nothing unless this user listens under that name, for a server on `port`.
  static std::optional<Shortcut> Take(int port, const std::string& name);

  // Never waits. False if the message is too large, or the peer has gone or reads nothing.
  bool Send(const google::protobuf::MessageLite& message);
  // Waits a tenth of a second at most, so that the caller can look after its stream.
  Arrival Receive(google::protobuf::MessageLite& message);

 private:
  friend class ShortcutOffer;

  explicit Shortcut(Descriptor socket) : socket_(std::move(socket)) {}
  static std::optional<Shortcut> IfOwn(Descriptor socket);

  Descriptor socket_;
  std::string sent_;
  std::string received_ = std::string(kLargestMessageBytes, '\0');
};

// The client's end, until the server has answered its Open.
class ShortcutOffer {
 public:
  explicit ShortcutOffer(int port);

  // Empty if this process cannot listen.
  const std::string& name() const { return name_; }
  // Nothing unless the server has taken it by now.
  std::optional<Shortcut> Accept();

 private:
  std::string name_;
  Descriptor listener_;
};

}  // namespace roam
