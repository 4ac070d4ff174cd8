#include <algorithm>
#include <cmath>
#include <memory>

#include <osqp.h>

#include "core/base/status.h"
#include "tabular/linear/program.h"

namespace roam::tabular {
namespace {

// OSQP has no callback, so it runs in rounds, each from where the last one ended.
constexpr int kIterationsPerRound = 100;
constexpr int kMaxRounds = 2000;

// ADMM holds each variable near its last value, the more so the heavier its bound's row. That
// settles a variable at its bound, but stalls a free one where the objective is nearly flat. So
// free variables get light rows. Their weight grows back to one, since ADMM is only sure to
// converge with fixed rows.
constexpr double kFreeWeight = 0.01;
constexpr double kFreeWeightGrowth = 1.1;
constexpr double kLeastMultiplier = 1e-13;

OSQPCscMatrix View(int rows, SparseColumns<OSQPInt>& matrix) {
  OSQPCscMatrix view{};
  OSQPCscMatrix_set_data(&view, rows, std::ssize(matrix.starts) - 1, matrix.starts.back(),
                         matrix.values.data(), matrix.rows.data(), matrix.starts.data());
  return view;
}

OSQPSettings SettingsFor(double tolerance) {
  OSQPSettings settings;
  osqp_set_default_settings(&settings);
  settings.verbose = 0;
  settings.eps_abs = settings.eps_rel = tolerance;
  settings.check_dualgap = 0;  // An infinite bound makes it NaN.
  settings.max_iter = kIterationsPerRound;
  // The rows' weights take the place of both.
  settings.scaling = 0;
  settings.adaptive_rho = OSQP_ADAPTIVE_RHO_UPDATE_DISABLED;
  settings.rho = 1;
  return settings;
}

std::vector<Element> WithBoundRows(const Program& program) {
  std::vector<Element> elements = program.a;
  for (int i = 0; i < program.variables(); ++i) elements.push_back({program.rows() + i, i, 1});
  return elements;
}

// The program's rows, and then one for each variable, which is how OSQP takes bounds.
struct Constraints {
  explicit Constraints(const Program& program)
      : a(program.variables(), WithBoundRows(program)),
        low(program.row_low),
        high(program.row_high) {
    low.insert(low.end(), program.low.begin(), program.low.end());
    high.insert(high.end(), program.high.begin(), program.high.end());
  }

  SparseColumns<OSQPInt> a;
  Vector low;
  Vector high;
};

// Gives `free_weight` to the bounds that hold nothing back and one to the others, and carries on
// from the same point. Returns OSQP's error.
OSQPInt Reweigh(const Program& program, double free_weight, Constraints& constraints,
                OSQPSolver& solver) {
  auto& [a, low, high] = constraints;
  const Vector x(solver.solution->x, solver.solution->x + program.variables());
  Vector y(solver.solution->y, solver.solution->y + low.size());
  bool changed = false;
  for (int i = 0; i < program.variables(); ++i) {
    const int row = program.rows() + i;
    double& weight = a.values[a.starts[i + 1] - 1];
    const double multiplier = weight * y[row];
    const double wanted = std::abs(multiplier) > kLeastMultiplier ? 1 : free_weight;
    changed = changed || weight != wanted;
    weight = wanted;
    y[row] = multiplier / weight;
    low[row] = weight * program.low[i];
    high[row] = weight * program.high[i];
  }
  if (!changed) return 0;
  OSQPInt error = osqp_update_data_vec(&solver, nullptr, low.data(), high.data());
  if (error != 0) return error;
  error =
      osqp_update_data_mat(&solver, nullptr, nullptr, 0, a.values.data(), nullptr, a.starts.back());
  return error != 0 ? error : osqp_warm_start(&solver, x.data(), y.data());
}

// OSQP's own test is lax on a light row.
bool WithinBounds(const Program& program, const Vector& x, double tolerance) {
  for (int i = 0; i < program.variables(); ++i) {
    if (std::max(program.low[i] - x[i], x[i] - program.high[i]) > tolerance) return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<Vector> SolveQuadraticProgram(const Program& program, double tolerance,
                                             const std::stop_token& stop) {
  const int variables = program.variables();
  Constraints constraints(program);
  SparseColumns<OSQPInt> q(variables, program.q);
  const OSQPCscMatrix a_view = View(program.rows() + variables, constraints.a);
  const OSQPCscMatrix q_view = View(variables, q);

  const OSQPSettings settings = SettingsFor(tolerance);
  OSQPSolver* solver = nullptr;
  OSQPInt error =
      osqp_setup(&solver, &q_view, program.costs.data(), &a_view, constraints.low.data(),
                 constraints.high.data(), a_view.m, variables, &settings);
  const std::unique_ptr<OSQPSolver, OSQPInt (*)(OSQPSolver*)> owner(solver, osqp_cleanup);
  double free_weight = kFreeWeight;
  for (int round = 0; error == 0 && round < kMaxRounds; ++round) {
    osqp_solve(solver);
    const OSQPInt status = solver->info->status_val;
    if (status == OSQP_SIGINT || stop.stop_requested()) return Interrupted();
    if (status == OSQP_SOLVED) {
      Vector x(solver->solution->x, solver->solution->x + variables);
      if (WithinBounds(program, x, 2 * tolerance)) return x;
    } else if (status != OSQP_MAX_ITER_REACHED && status != OSQP_SOLVED_INACCURATE) {
      break;
    }
    error = Reweigh(program, free_weight, constraints, *solver);
    free_weight = std::min(1.0, free_weight * kFreeWeightGrowth);
  }
  if (error != 0) return absl::InternalError(absl::StrCat("OSQP: ", osqp_error_message(error)));
  return absl::InternalError(absl::StrCat("OSQP found no optimum: ", solver->info->status));
}

}  // namespace roam::tabular
