#include <cstddef>
#include <cstdint>

#include <c10/core/CPUAllocator.h>
#include <malloc.h>

namespace roam {
namespace {

// LibTorch's allocator asks glibc for aligned blocks, which is slow, and cannot reuse a freed block
// for a tensor of the same size. This one aligns within plain blocks.
class PlainAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    auto* block = static_cast<std::byte*>(::operator new(bytes + kAlignment));
    const size_t offset = kAlignment - reinterpret_cast<uintptr_t>(block) % kAlignment;
    block[offset - 1] = static_cast<std::byte>(offset);
    return {block + offset, block + offset, Free, c10::Device(c10::kCPU)};
  }
  c10::DeleterFnPtr raw_deleter() const override { return Free; }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

 private:
  static constexpr size_t kAlignment = 64;

  static void Free(void* data) {
    auto* start = static_cast<std::byte*>(data);
    if (start != nullptr) ::operator delete(start - static_cast<size_t>(start[-1]));
  }
};

// Before main(), so that no thread is allocating. The folder is one unit, so this is linked.
[[gnu::constructor]] void SetUpAllocation() {
  c10::SetCPUAllocator(new PlainAllocator());
  // Or else glibc hands a step's gradients back to the system, and the next step faults them in.
  // NOLINTBEGIN(concurrency-mt-unsafe)
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace

}  // namespace roam
