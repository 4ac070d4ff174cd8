#include "tabular/linear/normal_equations.h"

#include <algorithm>
#include <cmath>

#include <Eigen/SparseCholesky>

#include "tabular/linear/eigen_sparse.h"

namespace roam::tabular {
namespace {

// Added to a diagonal that is scaled to one.
constexpr double kRegularisation = 1e-14;
constexpr int kDenseColumn = 500;

// A few dense columns, such as that of an action that leads anywhere, would fill W W'. They are
// kept apart as D in [S S', D; D', -I]. Returns each column's row there, or -1.
std::vector<int> PlaceDenseColumns(int rows, int columns, const std::vector<Element>& w) {
  std::vector<int> sizes(columns);
  for (const Element& element : w) ++sizes[element.column];
  std::vector<int> places(columns, -1);
  int next = rows;
  for (int column = 0; column < columns; ++column) {
    if (sizes[column] > kDenseColumn) places[column] = next++;
  }
  if (next - rows > rows / 4) places.assign(columns, -1);
  return places;
}

}  // namespace

struct NormalEquations::Factors {
  Eigen::SimplicialLDLT<EigenSparse> cholesky;
  bool ordered = false;
  Vector scales;
};

NormalEquations::NormalEquations() : factors_(std::make_unique<Factors>()) {}
NormalEquations::~NormalEquations() = default;

bool NormalEquations::Factorise(int rows, int columns, const std::vector<Element>& w) {
  Vector& scales = factors_->scales;
  scales.assign(rows, 0);
  for (const Element& element : w) scales[element.row] += element.value * element.value;
  for (double& scale : scales) scale = scale > 0 ? 1 / std::sqrt(scale) : 1;

  const std::vector<int> places = PlaceDenseColumns(rows, columns, w);
  const int size = std::max(rows, std::ranges::max(places) + 1);
  std::vector<Element> sparse;
  std::vector<Element> rest;
  for (const auto& [row, column, value] : w) {
    if (places[column] < 0) {
      sparse.push_back({row, column, value * scales[row]});
    } else {
      rest.push_back({places[column], row, value * scales[row]});
    }
  }
  for (int i = 0; i < size; ++i) rest.push_back({i, i, i < rows ? kRegularisation : -1});
  const EigenSparse part = ToEigen(size, columns, sparse);
  const EigenSparse transposed = part.transpose();
  const EigenSparse product = part * transposed;
  const EigenSparse matrix = product + ToEigen(size, size, rest);

  if (!factors_->ordered) factors_->cholesky.analyzePattern(matrix);
  factors_->ordered = true;
  factors_->cholesky.factorize(matrix);
  return factors_->cholesky.info() == Eigen::Success;
}

Vector NormalEquations::Solve(const Vector& b) const {
  const Vector& scales = factors_->scales;
  Eigen::VectorXd right = Eigen::VectorXd::Zero(factors_->cholesky.rows());
  for (int i = 0; i < std::ssize(b); ++i) right[i] = b[i] * scales[i];
  const Eigen::VectorXd solved = factors_->cholesky.solve(right);
  Vector y(b.size());
  for (int i = 0; i < std::ssize(b); ++i) y[i] = solved[i] * scales[i];
  return y;
}

}  // namespace roam::tabular
