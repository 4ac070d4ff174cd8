#include "learner/optimise/policy_step.h"

#include "core/base/status.h"

namespace roam {

absl::StatusOr<Distributions> Distributions::Of(const PolicyWeights& policy,
                                                const Surrogate& surrogate) {
  ROAM_ASSIGN_OR_RETURN(Floats outputs,
                        surrogate.runner.Outputs(policy.parameters, surrogate.rows));
  return Distributions{.head = MakeActionHead(policy),
                       .outputs = std::move(outputs),
                       .actions = surrogate.actions,
                       .width = policy.architecture.outputs,
                       .action_width = policy.architecture.action_width()};
}

double Distributions::MeanDivergence(const Distributions& other, RowSpan rows) const {
  double sum = 0;
  for (const int64_t row : rows)
    sum += head->Divergence(OutputsAt(row), *other.head, other.OutputsAt(row));
  return sum / static_cast<double>(rows.size());
}

}  // namespace roam
