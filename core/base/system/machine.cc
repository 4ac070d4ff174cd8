#include "core/base/system/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include <elf.h>
#include <link.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/base/floats.h"

namespace roam {
namespace {

// This process's control group and its ancestors, each of which may set a limit.
std::vector<std::filesystem::path> ControlGroups() {
  const std::filesystem::path root = "/sys/fs/cgroup";
  std::vector groups = {root};
  std::ifstream membership("/proc/self/cgroup");
  for (std::string line; std::getline(membership, line);) {
    if (!line.starts_with("0::/")) continue;
    for (const auto& part : std::filesystem::path(line.substr(4))) {
      groups.push_back(groups.back() / part);
    }
  }
  return groups;
}

// A dl_iterate_phdr() callback. The first object that it sees is the executable.
int ReadBuildIdNote(dl_phdr_info* object, size_t /*size*/, void* result) {
  for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
    const auto* start = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
    std::string_view notes(start, segment.p_memsz);
    for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
      std::memcpy(&note, notes.data(), sizeof note);
      const size_t body = sizeof note + 4 * CeilDiv(note.n_namesz, 4);
      if (note.n_type == NT_GNU_BUILD_ID) {
        *static_cast<std::string*>(result) = notes.substr(body, note.n_descsz);
      }
      notes.remove_prefix(std::min<size_t>(notes.size(), body + 4 * CeilDiv(note.n_descsz, 4)));
    }
  }
  return 1;
}

}  // namespace

int UsableCores() {
  cpu_set_t allowed;
  int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                      ? CPU_COUNT(&allowed)
                      : std::thread::hardware_concurrency();
  for (const auto& group : ControlGroups()) {
    int64_t quota = 0;
    int64_t period = 0;
    if (std::ifstream(group / "cpu.max") >> quota >> period && period > 0) {
      cores = std::min(cores, CeilDiv(quota, period));
    }
  }
  return static_cast<int>(std::max<int64_t>(cores, 1));
}

int64_t UsableMemoryBytes() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE);
  for (const auto& group : ControlGroups()) {
    for (const char* file : {"memory.max", "memory/memory.limit_in_bytes"}) {
      if (int64_t limit = 0; std::ifstream(group / file) >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

// getrusage() would count the peak of the process that started this one, too.
int64_t PeakMemoryBytes() {
  std::ifstream status("/proc/self/status");
  int64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024;
}

std::string InstructionSet() {
  std::string maker = "other";
  if (__builtin_cpu_is("intel")) maker = "intel";
  if (__builtin_cpu_is("amd")) maker = "amd";
  if (__builtin_cpu_supports("avx512f")) return maker + "-avx512";
  if (__builtin_cpu_supports("avx2")) return maker + "-avx2";
  return maker + "-sse";
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value != nullptr ? value : "";
}

std::string ProcessName() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return absl::StrCat(host.data(), ":", getpid());
}

std::string Version() { return ROAM_VERSION; }

std::string BuildId() {
  std::string hash;
  dl_iterate_phdr(ReadBuildIdNote, &hash);
  return absl::StrCat(Version(), "+", absl::BytesToHexString(hash.substr(0, 6)));
}

std::string BuildAndProcessor(const std::string& build, const std::string& instruction_set) {
  return absl::StrCat(build, " on ", instruction_set);
}

}  // namespace roam
