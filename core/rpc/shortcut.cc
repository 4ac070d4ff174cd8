#include "core/rpc/shortcut.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include <google/protobuf/message_lite.h>

#include "absl/strings/str_cat.h"
#include "core/rpc/security.h"

namespace roam {
namespace {

// Not open if half of the process's descriptors are in use, since files and connections need them
// more.
Descriptor NewPacketSocket() {
  Descriptor made(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (made.number() > sysconf(_SC_OPEN_MAX) / 2) return Descriptor();
  return made;
}

// Calls bind() or connect(). The prefix keeps a client from aiming a server at other sockets.
bool AtName(decltype(&connect) call, const Descriptor& socket, int port, const std::string& name) {
  const std::string path = '\0' + absl::StrCat("roam-shortcut-", port, "-", name);
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  if (path.size() > sizeof address.sun_path) return false;
  path.copy(address.sun_path, path.size());
  return call(socket.number(), reinterpret_cast<const sockaddr*>(&address),
              static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size())) == 0;
}

}  // namespace

// Any user of the machine can see the name, and would otherwise get past the token and TLS.
std::optional<Shortcut> Shortcut::IfOwn(Descriptor socket) {
  constexpr timeval kLongestWait = {.tv_sec = 0, .tv_usec = 100'000};
  constexpr int kRoom = kLargestMessageBytes;  // Linux doubles it.
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.uid != geteuid() || fcntl(socket.number(), F_SETFL, 0) != 0 ||
      setsockopt(socket.number(), SOL_SOCKET, SO_SNDBUF, &kRoom, sizeof kRoom) != 0 ||
      setsockopt(socket.number(), SOL_SOCKET, SO_RCVTIMEO, &kLongestWait, sizeof(timeval)) != 0) {
    return std::nullopt;
  }
  return Shortcut(std::move(socket));
}

std::optional<Shortcut> Shortcut::Take(int port, const std::string& name) {
  Descriptor socket = NewPacketSocket();
  return AtName(connect, socket, port, name) ? IfOwn(std::move(socket)) : std::nullopt;
}

bool Shortcut::Send(const google::protobuf::MessageLite& message) {
  return message.SerializeToString(&sent_) && std::ssize(sent_) <= kLargestMessageBytes &&
         send(socket_.number(), sent_.data(), sent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

Shortcut::Arrival Shortcut::Receive(google::protobuf::MessageLite& message) {
  const ssize_t size = recv(socket_.number(), received_.data(), received_.size(), MSG_TRUNC);
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return Arrival::kNothingYet;
  const bool whole = size > 0 && size <= kLargestMessageBytes &&
                     message.ParseFromArray(received_.data(), static_cast<int>(size));
  return whole ? Arrival::kMessage : Arrival::kClosed;
}

ShortcutOffer::ShortcutOffer(int port) : name_(RandomToken()), listener_(NewPacketSocket()) {
  if (!AtName(bind, listener_, port, name_) || listen(listener_.number(), 1) != 0) name_.clear();
}

std::optional<Shortcut> ShortcutOffer::Accept() {
  return Shortcut::IfOwn(Descriptor(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC)));
}

}  // namespace roam
