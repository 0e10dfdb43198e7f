/* Runs numbered jobs on several threads. A job writes only what its own index or worker owns, and
 * the caller joins the results by index, so the outcome does not depend on the thread count. */
#pragma once

#include "base/error.h"

/* `worker` is below the `workers` given to pool_run, and no two jobs have the same one at once. */
typedef npgo_error *pool_job(void *context, size_t index, unsigned worker);

unsigned pool_core_count(void);

/* Stops early after a failure, and returns the error of the lowest index that failed. */
MUST_USE npgo_error *pool_run(unsigned workers, size_t count, pool_job *job, void *context);
