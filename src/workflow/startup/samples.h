/* One figure from several runs, and what can be said of it. Run times have a long tail, so all here
 * goes by ranks. */
#pragma once

#include "base/vec.h"

#include <netpgo/optimize.h>

typedef VEC(double) samples;

/* With fewer runs on each side, no result can be statistically significant. */
enum { FEWEST_TELLING_SAMPLES = 5 };

/* There must be one at least. Sorts them. */
struct npgo_spread samples_spread(samples *values);
/* Of times: whether those `after` are shorter or longer beyond doubt. */
enum npgo_verdict samples_compare(samples *before, samples *after);
/* Whether three runs in four exceed three in four of the baseline's by more than this share. */
bool spread_exceeds(struct npgo_spread spread, struct npgo_spread baseline, double tolerance);
