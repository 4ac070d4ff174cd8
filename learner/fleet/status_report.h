#pragma once

#include "learner/fleet/actor_session.h"
#include "learner/fleet/fleet.h"

namespace roam {

v1::GetStatusResponse ReportStatus(const RunProgress& progress, FleetState& fleet);

}  // namespace roam
