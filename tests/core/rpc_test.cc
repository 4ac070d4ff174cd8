#include <cmath>
#include <cstdlib>

#include <grpcpp/channel.h>
#include <openssl/crypto.h>

#include "core/rpc/chunks.h"
#include "core/rpc/connection.h"
#include "core/rpc/messages.h"
#include "tests/support/corridor.h"
#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

TEST(Address, TellsLoopbackFromTheRest) {
  for (const char* text : {"7000", ":7000", "localhost:7000", "127.3.2.1:0", "[::1]:7000"}) {
    EXPECT_TRUE(Must(Address::Parse(text)).IsLoopback()) << text;
  }
  for (const char* text : {"0.0.0.0:7000", "[::]:7000", "learner:7000", "127.example:7000"}) {
    EXPECT_FALSE(Must(Address::Parse(text)).IsLoopback()) << text;
  }
  for (const char* text :
       {"", "host", "host:", "host:65536", "host:-1", "http://host:1", "::1:7"}) {
    EXPECT_TRUE(IsBadInput(Address::Parse(text), "expected HOST:PORT")) << text;
  }
}

TEST(Dial, LeavesOpenSslUsableWhileTheProcessExits) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A fresh process, where OpenSSL is unused.
  const auto dial_and_exit = [] {
    // Handlers run in reverse, so this one follows any of OpenSSL's.
    std::atexit([] { std::_Exit(OPENSSL_init_crypto(0, nullptr) == 1 ? 0 : 1); });
    const auto channel = Dial(Must(Address::Parse("127.0.0.1:0")), {});
    OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CRYPTO_STRINGS, nullptr);
    std::exit(2);  // NOLINT(concurrency-mt-unsafe): exiting beside gRPC's threads is the subject.
  };
  EXPECT_EXIT(dial_and_exit(), testing::ExitedWithCode(0), "");
}

// Only the system's resolver knows the second. To gRPC's own it is a name for the DNS.
TEST(Dial, FindsANameAsEnvServersAreFound) {
  const TestEnvServer server;
  for (const char* host : {"localhost", "127.1"}) {
    const auto channel = Must(DialName({.host = host, .port = server.address().port}, {}));
    EXPECT_TRUE(Eventually([&] { return channel->GetState(true) == GRPC_CHANNEL_READY; })) << host;
  }
}

TEST(Chunks, CarryAPayloadBeyondGrpcsLimitAndNoMoreThanExpected) {
  const std::string payload(5 * kChunkBytes + 1, 'x');
  std::string received;
  std::vector<bool> lasts;
  EXPECT_TRUE(SendChunks(payload, [&](const v1::Chunk& chunk) {
    lasts.push_back(chunk.last());
    return AppendChunk(chunk, std::ssize(payload), received).ok();
  }));
  EXPECT_TRUE(received == payload);
  EXPECT_THAT(lasts, ElementsAre(false, false, false, false, false, true));
  EXPECT_FALSE(SendChunks("x", [&](const v1::Chunk& chunk) {
    return AppendChunk(chunk, std::ssize(payload), received).ok();
  }));
}

TEST(Messages, TrajectoriesComeBackOnlyIfSound) {
  World world(kCorridorConfig);
  const Trajectories batch = world.Collect(world.Plan(), world.FreshPolicy());
  const auto unpack = [&](const std::string& bytes) {
    return UnpackTrajectories(bytes, world.spec, batch.count, batch.horizon);
  };
  EXPECT_EQ(Must(unpack(PackTrajectories(batch))), batch);
  EXPECT_TRUE(IsBadInput(unpack(PackTrajectories(batch) + "x"), "bytes of trajectories"));
  EXPECT_TRUE(IsBadInput(unpack("x"), "bytes of trajectories"));

  const auto spoilt = [&](const std::function<void(Trajectories&)>& spoil) {
    Trajectories copy = batch;
    spoil(copy);
    return unpack(PackTrajectories(copy));
  };
  EXPECT_TRUE(IsBadInput(spoilt([](Trajectories& t) { t.features[3] = NAN; }), "NaN"));
  EXPECT_TRUE(IsBadInput(spoilt([](Trajectories& t) { t.actions[3] = 3; }), "expected a choice"));
  EXPECT_TRUE(
      IsBadInput(spoilt([](Trajectories& t) { t.endings[3] = Ending{9}; }), "unknown reason"));
}

TEST(Messages, SpecsComeBackOnlyIfSound) {
  const EnvSpec spec = World(kSmallSlope).spec;
  EXPECT_EQ(Must(FromProto(ToProto(spec))), spec);
  const auto spoilt = [&](const std::function<void(v1::EnvSpec&)>& spoil) {
    v1::EnvSpec message = ToProto(spec);
    spoil(message);
    return FromProto(message);
  };
  EXPECT_TRUE(IsBadInput(spoilt([](auto& m) { m.clear_action(); }), "action space"));
  EXPECT_TRUE(
      IsBadInput(spoilt([](auto& m) { m.mutable_observation()->add_shape(3); }), "6 lower"));
  EXPECT_TRUE(
      IsBadInput(spoilt([](auto& m) { m.mutable_cmps(1)->set_name("gws"); }), "used twice"));
  EXPECT_TRUE(IsBadInput(spoilt([](auto& m) { m.mutable_cmps(1)->set_weight(NAN); }), "weights"));
  EXPECT_TRUE(
      IsBadInput(spoilt([](auto& m) { m.mutable_evaluation()->add_features(2); }), "0 to 1"));
  EXPECT_TRUE(
      IsBadInput(spoilt([](auto& m) { m.mutable_heatmap()->clear_vertical(); }), "heatmap"));
  EXPECT_TRUE(IsBadInput(spoilt([](auto& m) { m.set_settings_json("["); }), "JSON object"));
}

TEST(Messages, PlansComeBackOnlyIfSound) {
  const World world(kSmallSlope);
  RolloutPlan plan = world.Plan();
  plan.cmps = {1, 0};
  plan.task = "goal";
  EXPECT_EQ(Must(FromProto(ToProto(plan), world.spec)), plan);
  plan.cmps = {2};
  EXPECT_TRUE(IsBadInput(FromProto(ToProto(plan), world.spec), "no CMP number 2"));
  plan.group_size = 0;
  EXPECT_TRUE(IsBadInput(FromProto(ToProto(plan), world.spec), "in groups of 0"));
}

}  // namespace
}  // namespace roam
