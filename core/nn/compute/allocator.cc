#include <cstddef>
#include <cstdint>

#include <c10/core/CPUAllocator.h>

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

// Before main(), so that no thread is using the other. The folder is one unit, so this is linked.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it must outlive every tensor.
const bool kAllocatorIsSet = (c10::SetCPUAllocator(new PlainAllocator()), true);

}  // namespace

}  // namespace roam
