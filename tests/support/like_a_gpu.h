#pragma once

// What makes a GPU slow or fail, as far as CPU tensors can show it.

#include <functional>

#include <ATen/record_function.h>
#include <c10/core/CPUAllocator.h>

namespace roam {

// Counts the operators of `work` that would make the host wait for a GPU.
inline int WaitsOf(const std::function<void()>& work) {
  static int waits;
  static int inside_adam;
  waits = inside_adam = 0;
  const auto start = [](const at::RecordFunction& call) -> std::unique_ptr<at::ObserverContext> {
    const std::string_view name = call.name();
    // On the CPU, fused Adam reads its step count as a number. On CUDA that stays on the device.
    if (name == "aten::_fused_adam_") ++inside_adam;
    // On CPU tensors, cpu() shows as a conversion that names a device and keeps the type.
    const auto inputs = call.inputs();
    const bool to_host =
        name == "aten::to" && inputs.size() == 8 && inputs[3].isDevice() &&
        (inputs[1].isNone() || inputs[1].toScalarType() == inputs[0].toTensor().scalar_type());
    if (inside_adam == 0 && (to_host || name == "aten::item" || name == "aten::nonzero" ||
                             name == "aten::masked_select")) {
      ++waits;
    }
    return nullptr;
  };
  const auto end = [](const at::RecordFunction& call, at::ObserverContext* /*context*/) {
    if (std::string_view(call.name()) == "aten::_fused_adam_") --inside_adam;
  };
  const at::CallbackHandle handle =
      at::addThreadLocalCallback(at::RecordFunctionCallback(start, end).needsInputs(true));
  work();
  at::removeCallback(handle);
  return waits;
}

// While it lives, CPU tensors above a size fail as they would on a full GPU.
class SmallMemory final : public c10::Allocator {
 public:
  explicit SmallMemory(size_t largest) : largest_(largest) { c10::SetCPUAllocator(this); }
  ~SmallMemory() override { c10::SetCPUAllocator(usual_); }
  SmallMemory(const SmallMemory&) = delete;
  SmallMemory& operator=(const SmallMemory&) = delete;

  int refusals() const { return refusals_; }

  c10::DataPtr allocate(size_t bytes) override {
    if (bytes > largest_) ++refusals_;
    TORCH_CHECK_WITH(OutOfMemoryError, bytes <= largest_, "out of memory");
    return usual_->allocate(bytes);
  }
  c10::DeleterFnPtr raw_deleter() const override { return usual_->raw_deleter(); }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

 private:
  c10::Allocator* usual_ = c10::GetCPUAllocator();
  size_t largest_;
  int refusals_ = 0;
};

}  // namespace roam
