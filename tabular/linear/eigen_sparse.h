#pragma once

#include <vector>

#include <Eigen/SparseCore>

#include "tabular/linear/sparse.h"

namespace roam::tabular {

using EigenSparse = Eigen::SparseMatrix<double>;

inline EigenSparse ToEigen(int rows, int columns, const std::vector<Element>& elements) {
  std::vector<Eigen::Triplet<double>> triplets;
  triplets.reserve(elements.size());
  for (const auto& [row, column, value] : elements) triplets.emplace_back(row, column, value);
  EigenSparse matrix(rows, columns);
  matrix.setFromTriplets(triplets.begin(), triplets.end());
  return matrix;
}

}  // namespace roam::tabular
