#include "tabular/solve/newton_system.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace roam::tabular {

// A block's inverse is sum_i slack_i (e_i - p)(e_i - p)' + block_slack p p', with p its shares.
// Unlike the Sherman-Morrison form, that subtracts no large numbers when the slacks grow.
bool NewtonSystem::Factorise(Vector slack, const Vector& curvature) {
  slack_ = std::move(slack);
  shares_.resize(slack_.size());
  block_slack_.clear();
  std::vector<Element> root;
  int column = 0;
  for (const FlowProblem::Block& block : problem_.blocks) {
    const auto own = slack_.begin() + block.first;
    const double total = std::accumulate(own, own + block.size(), 0.0);
    block_slack_.push_back(1 / (curvature[block_slack_.size()] + 1 / total));
    for (int i = 0; i < block.size(); ++i) shares_[block.first + i] = own[i] / total;
    for (size_t k = 0; k < block.rows.size(); ++k) {
      double mean = 0;
      for (int i = 0; i < block.size(); ++i) mean += shares_[block.first + i] * block.columns[i][k];
      root.push_back({block.rows[k], column, std::sqrt(block_slack_.back()) * mean});
      for (int i = 0; i < block.size(); ++i) {
        root.push_back(
            {block.rows[k], column + 1 + i, std::sqrt(own[i]) * (block.columns[i][k] - mean)});
      }
    }
    column += block.size() + 1;
  }
  return equations_.Factorise(static_cast<int>(problem_.b.size()), column, root);
}

Vector NewtonSystem::InverseTimes(const Vector& v) const {
  Vector product(v.size());
  for (size_t k = 0; k < problem_.blocks.size(); ++k) {
    const int first = problem_.blocks[k].first;
    const int end = first + problem_.blocks[k].size();
    double mean = 0;
    for (int i = first; i < end; ++i) mean += shares_[i] * v[i];
    double rounding = 0;
    for (int i = first; i < end; ++i) rounding += product[i] = slack_[i] * (v[i] - mean);
    for (int i = first; i < end; ++i) {
      product[i] += shares_[i] * (block_slack_[k] * mean - rounding);
    }
  }
  return product;
}

NewtonSystem::Step NewtonSystem::Solve(const Vector& h, const Vector& r) const {
  // The first pass solves, and the others refine.
  constexpr int kPasses = 3;
  Step step{.dx = InverseTimes(h), .dy = Vector(r.size())};
  for (int pass = 0; pass < kPasses; ++pass) {
    Vector missing = problem_.Times(step.dx);
    for (size_t i = 0; i < r.size(); ++i) missing[i] = r[i] - missing[i];
    const Vector dy = equations_.Solve(missing);
    const Vector dx = InverseTimes(problem_.TransposeTimes(dy));
    for (size_t i = 0; i < dy.size(); ++i) step.dy[i] += dy[i];
    for (size_t i = 0; i < dx.size(); ++i) step.dx[i] += dx[i];
  }
  return step;
}

}  // namespace roam::tabular
