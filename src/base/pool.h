/* Runs numbered jobs on several threads. A job writes only what its own index or worker owns, and
 * the caller joins the results by index, so the outcome does not depend on the thread count. */
#pragma once

#include "base/error.h"

/* `worker` is below the `workers` given to pool_run, and no two jobs have the same one at once. */
typedef npgo_error *pool_job(void *context, size_t index, unsigned worker);

unsigned pool_core_count(void);

/* Stops early after a failure, and returns the error of the lowest index that failed. */
MUST_USE npgo_error *pool_run(unsigned workers, size_t count, pool_job *job, void *context);

/* For many small jobs that cannot fail: each call takes those from `first` up to `end`. */
typedef void pool_batch(void *context, size_t first, size_t end, unsigned worker);
void pool_run_batches(unsigned workers, size_t count, size_t batch_size, pool_batch *batch,
                      void *context);

/* Fork and join: runs two tasks, at the same time if there are two workers. Neither may change what
 * the other reads. */
typedef void pool_task(void *context);
void pool_run_both(unsigned workers, pool_task *first, pool_task *second, void *context);
