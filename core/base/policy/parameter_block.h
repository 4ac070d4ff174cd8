#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/base/random.h"

namespace roam {

// Where one named tensor lies in a flat parameter vector.
struct ParameterBlock {
  std::string name;
  std::vector<int64_t> shape;
  int64_t offset = 0;
  int64_t size = 0;

  int64_t end() const { return offset + size; }
  // Of a weight [out, in, ...]: the values that each output reads.
  int64_t fan_in() const { return size / shape[0]; }
};

// Adds a block behind the last.
void AppendBlock(std::string name, std::vector<int64_t> shape, std::vector<ParameterBlock>& blocks);

// The layout of a vector that is a single tensor.
std::vector<ParameterBlock> OneBlock(std::string name, std::vector<int64_t> shape);

// Fills a block with values from U(-bound, bound).
void DrawUniform(const ParameterBlock& block, double bound, Rng& rng, std::span<float> parameters);

// The bound of Xavier-uniform values for a weight [out, in] or [out, in, side, side].
double XavierBound(const ParameterBlock& weight);

}  // namespace roam
