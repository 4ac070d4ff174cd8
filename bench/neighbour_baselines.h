#pragma once

#include "learner/entropy/neighbours/search.h"

namespace roam {

// Every point's k nearest others, by each library used as its manual shows, in float32 on the
// calling thread. Both return the sum of the squared radii.
double SearchWithFaissFlat(Points points, int k);
double SearchWithNanoflann(Points points, int k);

}  // namespace roam
