#pragma once

#include <cstdint>
#include <memory>

#include "core/base/system/thread_pool.h"
#include "learner/knn/search.h"
#include "learner/update/engine.h"

namespace roam {

// Spreads pieces of the batch over `pool`, which must outlive it. Neither the thread count nor the
// size of the activation cache changes the result.
std::unique_ptr<UpdateEngine> MakeCpuEngine(UpdateEngine::Options options,
                                            std::unique_ptr<NeighbourSearch> search,
                                            ThreadPool& pool);

// Trajectories that go through the network together: enough rows for a fast product, and few enough
// for their activations to stay in the processor's cache.
int TrajectoriesPerPiece(int group_size, int horizon);

}  // namespace roam
