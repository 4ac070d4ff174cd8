#include "tests/support/loopback.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <future>
#include <stdexcept>

#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>

#include "absl/strings/str_split.h"
#include "core/rpc/connection.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

sockaddr_in Loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(port),
          .sin_addr = {htonl(INADDR_LOOPBACK)},
          .sin_zero = {}};
}

Descriptor NewSocket() { return Descriptor(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

void Send(const Descriptor& peer, const std::string& text) {
  send(peer.number(), text.data(), text.size(), MSG_NOSIGNAL);
}

// Up to `ending`, or if that is empty, until the peer closes.
std::string Receive(const Descriptor& peer, const std::string& ending) {
  std::string text;
  for (char c = 0;
       (ending.empty() || !text.ends_with(ending)) && read(peer.number(), &c, 1) == 1;) {
    text += c;
  }
  return text;
}

}  // namespace

std::string HttpGet(const std::string& location) {
  const size_t slash = location.find('/');
  const sockaddr_in address = Loopback(Must(Address::Parse(location.substr(0, slash))).port);
  const Descriptor peer = NewSocket();
  if (connect(peer.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::runtime_error("cannot connect to " + location);
  }
  Send(peer, "GET " + location.substr(slash) + " HTTP/1.0\r\n\r\n");
  Receive(peer, "\r\n\r\n");
  return Receive(peer, "");
}

double MetricValue(const std::string& page, const std::string& series) {
  const size_t start = page.find("\n" + series + " ");
  if (start == std::string::npos) throw std::runtime_error("no " + series + " in\n" + page);
  return std::stod(page.substr(start + series.size() + 2));
}

bool IsHealthy(const std::string& address) {
  grpc::ClientContext context;
  grpc::Slice empty;
  const grpc::ByteBuffer request(&empty, 1);
  grpc::ByteBuffer response;
  std::promise<bool> answered;
  grpc::GenericStub stub(Dial(Must(Address::Parse(address))));
  stub.UnaryCall(&context, "/grpc.health.v1.Health/Check", {}, &request, &response,
                 [&](const grpc::Status& status) { answered.set_value(status.ok()); });
  grpc::Slice bytes;
  // Field 1, `status`, with the value 1, SERVING.
  return answered.get_future().get() && response.DumpToSingleSlice(&bytes).ok() &&
         std::string(bytes.begin(), bytes.end()) == "\x08\x01";
}

FileServer::FileServer(std::map<std::string, std::string> files)
    : files_(std::move(files)), listener_(NewSocket()) {
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_.number(), generic, size) != 0 || listen(listener_.number(), 4) != 0 ||
      getsockname(listener_.number(), generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] { Serve(); });
}

FileServer::~FileServer() {
  shutdown(listener_.number(), SHUT_RDWR);
  thread_.join();
}

std::string FileServer::Url(const std::string& path) const {
  return absl::StrCat("http://127.0.0.1:", port_, path);
}

void FileServer::Serve() {
  while (true) {
    const Descriptor peer(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!peer.is_open()) return;
    const std::vector<std::string> request = absl::StrSplit(Receive(peer, "\r\n\r\n"), ' ');
    const auto file = request.size() > 1 ? files_.find(request[1]) : files_.end();
    Send(peer, file == files_.end() ? "HTTP/1.0 404 Not Found\r\n\r\n"
                                    : "HTTP/1.0 200 OK\r\n\r\n" + file->second);
  }
}

}  // namespace roam
