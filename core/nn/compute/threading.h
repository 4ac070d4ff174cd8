#pragma once

namespace roam {

// Keeps LibTorch, FAISS and MKL from spreading this thread's work: the way they split it changes
// the rounding, and roam has threads of its own. Cheap after a thread's first call.
void ComputeOnThisThreadOnly();

}  // namespace roam
