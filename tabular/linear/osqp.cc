#include <osqp.h>

#include <memory>

#include "core/base/status.h"
#include "tabular/linear/program.h"

namespace roam::tabular {
namespace {

// OSQP has no callback, so it runs in rounds, each from where the last one ended.
constexpr int kIterationsPerRound = 500;
constexpr int kMaxRounds = 400;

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
  settings.max_iter = kIterationsPerRound;
  // By iterations and never by the clock, so that the answer repeats.
  settings.adaptive_rho = OSQP_ADAPTIVE_RHO_UPDATE_ITERATIONS;
  settings.adaptive_rho_interval = 50;
  //TUNE
  if (const char* v = getenv("Q_RHO")) settings.rho = atof(v);
  if (const char* v = getenv("Q_AD")) settings.adaptive_rho = atoi(v);
  if (const char* v = getenv("Q_SC")) settings.scaling = atoi(v);
  if (const char* v = getenv("Q_V")) settings.verbose = atoi(v);
  if (const char* v = getenv("Q_GAP")) settings.check_dualgap = atoi(v);
  if (const char* v = getenv("Q_EPS")) settings.eps_abs = settings.eps_rel = atof(v);
  //END
  return settings;
}

}  // namespace

absl::StatusOr<Vector> SolveQuadraticProgram(const Program& program, double tolerance,
                                             const std::stop_token& stop) {
  // OSQP takes bounds on variables as further rows.
  const int variables = program.variables();
  std::vector<Element> elements = program.a;
  Vector low = program.row_low;
  Vector high = program.row_high;
  for (int i = 0; i < variables; ++i) elements.push_back({program.rows() + i, i, 1});
  low.insert(low.end(), program.low.begin(), program.low.end());
  high.insert(high.end(), program.high.begin(), program.high.end());
  SparseColumns<OSQPInt> a(variables, elements);
  SparseColumns<OSQPInt> q(variables, program.q);
  const OSQPCscMatrix a_view = View(program.rows() + variables, a);
  const OSQPCscMatrix q_view = View(variables, q);

  const OSQPSettings settings = SettingsFor(tolerance);
  OSQPSolver* solver = nullptr;
  const OSQPInt error = osqp_setup(&solver, &q_view, program.costs.data(), &a_view, low.data(),
                                   high.data(), a_view.m, variables, &settings);
  const std::unique_ptr<OSQPSolver, OSQPInt (*)(OSQPSolver*)> owner(solver, osqp_cleanup);
  if (error != 0) return absl::InternalError(absl::StrCat("OSQP: ", osqp_error_message(error)));
  for (int round = 0; round < kMaxRounds; ++round) {
    osqp_solve(solver);
    const OSQPInt status = solver->info->status_val;
    if (status == OSQP_SIGINT || stop.stop_requested()) return Interrupted();
    if (status == OSQP_SOLVED) return Vector(solver->solution->x, solver->solution->x + variables);
    if (status != OSQP_MAX_ITER_REACHED && status != OSQP_SOLVED_INACCURATE) break;
  }
  return absl::InternalError(absl::StrCat("OSQP found no optimum: ", solver->info->status));
}

}  // namespace roam::tabular
