/* Which frames of a sample can be believed.
 *
 * The runtime samples a thread where it manages to stop it. To do so it sets a flag and then sends
 * a signal, and a thread that reaches a GC poll between the two is sampled there: after some
 * microseconds of other code, perhaps several calls further on. A thread that the signal finds in
 * code without safe points is sampled as it returns from there. Only the rest are exact.
 *
 * So the first two kinds are charged to a frame "[under METHOD]", which is time in that method or
 * somewhere in what it calls. */
#pragma once

#include "model/model.h"

#define LABEL_UNDER "[under "

/* From .NET 9 on. Before, a poll looks like a return. */
bool run_polls_have_frames(const struct model *model, const struct model_run *run);
/* Sets the `stack` of each row that is at a safe point from its `raw_stack`. */
void run_charge_safe_points(struct model *model, struct model_run *run);
/* The row's raw stack, less the frames of any poll. */
uint32_t samples_stopped_in(const struct model *model, const struct activity *activity,
                            const struct samples *row);
