#include <memory>

#include <interfaces/highs_c_api.h>

#include "core/base/status.h"
#include "tabular/linear/program.h"

namespace roam::tabular {
namespace {

constexpr double kTolerance = 1e-9;

void PollStop(int /*type*/, const char* /*message*/, const HighsCallbackDataOut* /*out*/,
              HighsCallbackDataIn* in, void* stop) {
  in->user_interrupt = static_cast<const std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

absl::StatusOr<Vector> SolveWith(const Program& program, bool interior, std::stop_token stop) {
  const std::unique_ptr<void, void (*)(void*)> owner(Highs_create(), Highs_destroy);
  void* highs = owner.get();
  Highs_setBoolOptionValue(highs, "output_flag", 0);
  Highs_setIntOptionValue(highs, "threads", 1);
  Highs_setStringOptionValue(highs, "solver", interior ? "ipx" : "simplex");
  // Both of these would move the answer to a vertex: a policy that is nearly deterministic, and
  // often never leaves a few states.
  Highs_setStringOptionValue(highs, "presolve", interior ? "off" : "on");
  Highs_setStringOptionValue(highs, "run_crossover", "off");
  Highs_setDoubleOptionValue(highs, "primal_feasibility_tolerance", kTolerance);
  Highs_setDoubleOptionValue(highs, "dual_feasibility_tolerance", kTolerance);
  Highs_setDoubleOptionValue(highs, "ipm_optimality_tolerance", kTolerance / 10);
  Highs_setCallback(highs, PollStop, &stop);
  Highs_startCallback(highs, kHighsCallbackIpmInterrupt);
  Highs_startCallback(highs, kHighsCallbackSimplexInterrupt);

  const SparseColumns<HighsInt> a(program.variables(), program.a);
  Highs_passLp(highs, program.variables(), program.rows(), a.starts.back(),
               kHighsMatrixFormatColwise, kHighsObjSenseMinimize, 0, program.costs.data(),
               program.low.data(), program.high.data(), program.row_low.data(),
               program.row_high.data(), a.starts.data(), a.rows.data(), a.values.data());
  Highs_run(highs);
  if (stop.stop_requested()) return Interrupted();
  if (const HighsInt status = Highs_getModelStatus(highs); status != kHighsModelStatusOptimal) {
    return absl::InternalError(absl::StrCat("HiGHS found no optimum: model status ", status));
  }
  Vector x(program.variables());
  Highs_getSolution(highs, x.data(), nullptr, nullptr, nullptr);
  return x;
}

}  // namespace

absl::StatusOr<Vector> SolveLinearProgram(const Program& program, const std::stop_token& stop) {
  absl::StatusOr<Vector> x = SolveWith(program, /*interior=*/true, stop);
  if (!absl::IsInternal(x.status())) return x;
  return SolveWith(program, /*interior=*/false, stop);
}

}  // namespace roam::tabular
