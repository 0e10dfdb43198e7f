#include "base/pool.h"

#include <stdatomic.h>
#include <uv.h>

struct pool {
    pool_job *job;
    void *context;
    size_t count;
    atomic_size_t next;
};

struct worker {
    struct pool *pool;
    uv_thread_t thread;
    unsigned number;
    size_t failed_index;
    npgo_error *error;
};

unsigned pool_core_count(void)
{
    return uv_available_parallelism();
}

static void work(void *argument)
{
    struct worker *worker = argument;
    struct pool *pool = worker->pool;
    for (size_t index; (index = atomic_fetch_add(&pool->next, 1)) < pool->count;) {
        worker->error = pool->job(pool->context, index, worker->number);
        if (worker->error) {
            worker->failed_index = index;
            atomic_store(&pool->next, pool->count);
            return;
        }
    }
}

static npgo_error *take_first_error(struct worker *workers, unsigned count)
{
    struct worker *first = workers;
    for (unsigned i = 1; i < count; i++)
        if (workers[i].error && (!first->error || workers[i].failed_index < first->failed_index))
            first = &workers[i];
    npgo_error *error = TAKE(first->error);
    for (unsigned i = 0; i < count; i++)
        npgo_error_free(workers[i].error);
    return error;
}

npgo_error *pool_run(unsigned workers, size_t count, pool_job *job, void *context)
{
    struct pool pool = {job, context, count, 0};
    unsigned wanted = (unsigned)MAX_OF(MIN_OF(workers, count), 1), started = 1;
    AUTO_FREE struct worker *crew = NEW_ARRAY(struct worker, wanted);
    for (unsigned i = 0; i < wanted; i++)
        crew[i] = (struct worker){.pool = &pool, .number = i};
    /* The caller is worker 0, so the jobs get done even if no thread can be started. */
    while (started < wanted && uv_thread_create(&crew[started].thread, work, &crew[started]) == 0)
        started++;
    work(&crew[0]);
    for (unsigned i = 1; i < started; i++)
        uv_thread_join(&crew[i].thread);
    return take_first_error(crew, started);
}

struct batches {
    pool_batch *run;
    void *context;
    size_t count, size;
};

static npgo_error *run_batch(void *context, size_t index, unsigned worker)
{
    const struct batches *batches = context;
    size_t first = index * batches->size;
    batches->run(batches->context, first, MIN_OF(first + batches->size, batches->count), worker);
    return NULL;
}

void pool_run_batches(unsigned workers, size_t count, size_t batch_size, pool_batch *batch,
                      void *context)
{
    npgo_error_free(pool_run(workers, (count + batch_size - 1) / batch_size, run_batch,
                             &(struct batches){batch, context, count, batch_size}));
}

struct pair {
    pool_task *tasks[2];
    void *context;
};

static npgo_error *run_one_of_pair(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct pair *pair = context;
    pair->tasks[index](pair->context);
    return NULL;
}

void pool_run_both(unsigned workers, pool_task *first, pool_task *second, void *context)
{
    struct pair pair = {{first, second}, context};
    npgo_error_free(pool_run(workers, COUNT_OF(pair.tasks), run_one_of_pair, &pair));
}
