#include "core/base/system/control_groups.h"

#include "tests/support/fixtures.h"
#include "tests/support/matchers.h"

namespace roam {
namespace {

class ControlGroupsTest : public testing::Test {
 protected:
  void Put(const std::string& path, const std::string& line) const {
    create_directories((root_ / path).parent_path());
    WriteFile(root_ / path, line + "\n");
  }

  std::pair<int64_t, int64_t> Limits() const {
    const ControlGroupLimits limits = ReadControlGroupLimits(root_.path());
    return {limits.cores, limits.memory_bytes};
  }

  TempFolder root_;
};

TEST_F(ControlGroupsTest, FindsTheLimitsOfASlurmJobUnderV1) {
  Put("proc/self/cgroup", "5:memory:/slurm/job_7/step_0\n3:cpu,cpuacct:/users/me\n0::/");
  Put("proc/self/mountinfo",
      "30 25 0:26 / /sys/fs/cgroup/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"
      "31 25 0:27 / /cgroup/memory rw - cgroup cgroup rw,memory");
  Put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  Put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  Put("sys/fs/cgroup/cpu,cpuacct/users/me/cpu.cfs_quota_us", "250000");
  Put("sys/fs/cgroup/cpu,cpuacct/users/me/cpu.cfs_period_us", "100000");
  Put("cgroup/memory/slurm/job_7/memory.limit_in_bytes", "4000");
  Put("cgroup/memory/slurm/job_7/step_0/memory.limit_in_bytes", "9223372036854771712");
  Put("cgroup/memory/slurm/job_8/memory.limit_in_bytes", "1000");
  EXPECT_THAT(Limits(), testing::Pair(3, 4000));
}

TEST_F(ControlGroupsTest, FindsThoseOfAContainerThatMountsOnlyItsOwnGroup) {
  Put("proc/self/cgroup", "5:memory:/docker/abc\n3:cpu:/docker/abc");
  Put("proc/self/mountinfo",
      "30 25 0:26 /docker/abc /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu\n"
      "31 25 0:27 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory");
  Put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000");
  Put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  Put("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000");
  EXPECT_THAT(Limits(), testing::Pair(1, 2000));
}

TEST_F(ControlGroupsTest, TakesTheTightestAncestorUnderV2) {
  Put("proc/self/cgroup", "0::/pods/one");
  Put("proc/self/mountinfo", "30 25 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw,nsdelegate");
  Put("sys/fs/cgroup/pods/cpu.max", "200000 100000");
  Put("sys/fs/cgroup/pods/memory.max", "max");
  Put("sys/fs/cgroup/pods/one/cpu.max", "max 100000");
  Put("sys/fs/cgroup/pods/one/memory.max", "3000");
  EXPECT_THAT(Limits(), testing::Pair(2, 3000));
}

}  // namespace
}  // namespace roam
