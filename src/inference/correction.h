// Corrects inferred norms by a run. A driver in traffic falls short of the speed that it wants, so norms of
// measured speeds give slower traffic than was recorded. This shifts the norms from which agents are drawn by
// the error of a run with them.
#pragma once

#include "inference/inference.h"

// `drawn` begins as a copy of `wanted`. `gain` is the share of the miss that is made up.
void correction_apply(Inference *drawn, const Inference *wanted, const Inference *found,
                      const Selection *selection, double gain);
