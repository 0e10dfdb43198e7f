/* The parallel stage. A worker reuses its memory for every method and keeps only the results. */
#include "aot/app/compilation.h"
#include "aot/r2r/fixups.h"
#include "aot/r2r/instances.h"
#include "base/pool.h"
#include "metadata/body.h"
#include "types/spell.h"

/* Neighbours in the graph tend to share callees, which a worker remembers; but the others wait for
 * the last batch of a wave. */
enum { MOST_JOBS_AT_ONCE = 16, BATCHES_A_WORKER = 100 };

/* In bytes of IL. Such a method can take as long as hundreds of others, so it must not start last.
 */
enum { LARGE_BODY = 4000 };

/* Its tasks are the large jobs one by one, and then the others in batches. */
struct wave {
    npgo_aot *aot;
    size_t first, batch_size;
    u32_vec large;
};

static void name_symbol(void *context, ir_symbol symbol, struct buffer *out)
{
    need_spell(out, &((const struct lowered *)context)->needs[symbol - IR_FIRST_SYMBOL]);
}

/* Starts the listing of a method, if it is one of those that were asked for. */
static bool begin_listing(const char *wanted, const struct method *method, struct buffer *text)
{
    if (!wanted || !method_name_holds(method, wanted))
        return false;
    method_spell(text, method, SPELL_SHORT);
    buffer_text(text, ":\n");
    return true;
}

static void list_code(const struct target *target, const struct code *code, struct lowered *lowered,
                      struct buffer *text)
{
    for (size_t i = 0; i < lowered->need_count; i++) {
        if (lowered->needs[i].kind < NEED_SAME_BODY)
            continue;
        buffer_text(text, "; ");
        need_spell(text, &lowered->needs[i]);
        buffer_text(text, "\n");
    }
    code_disassemble(target, code, name_symbol, lowered, text);
}

static const struct r2r_method *encode(const npgo_aot *aot, struct worker *worker,
                                       const struct method *method, const struct code *code,
                                       const struct lowered *lowered)
{
    vec_resize(&worker->imports, lowered->need_count);
    for (size_t i = 0; i < lowered->need_count; i++) {
        const struct need *need = &lowered->needs[i];
        worker->imports.items[i] =
            (struct r2r_import){fixup_import_kind(need), {(const uint8_t *)need, sizeof *need}};
    }
    struct r2r_method_source source = {aot->app.target, code, worker->imports.items,
                                       lowered->need_count};
    if (method_is_instantiation(method)) {
        source.signature = (struct bytes){(const uint8_t *)&method, sizeof(const struct method *)};
        source.hash = instance_hash(method);
    } else {
        source.row = token_row(method_token(method));
    }
    return r2r_method_new(&worker->encoded, &source);
}

static void find_dependencies(const npgo_aot *aot, struct worker *worker, struct job *job,
                              const struct node *node, const struct lowered *lowered)
{
    worker->dependencies.count = 0;
    mark_dependencies(&aot->marker, node, lowered, &worker->dependencies);
    job->dependency_count = worker->dependencies.count;
    if (job->dependency_count)
        job->dependencies = ARENA_COPY_VEC(&worker->results, &worker->dependencies);
}

static void find_ties(struct worker *worker, struct job *job, const struct lowered *lowered)
{
    const struct need *end = lowered->needs + lowered->need_count;
    for (const struct need *need = lowered->needs; need < end; need++) {
        if (need->kind != NEED_SAME_BUILD)
            continue;
        if (!job->ties)
            job->ties = ARENA_ARRAY(&worker->results, const struct assembly *, end - need);
        job->ties[job->tie_count++] = type_assembly(need->method->owner);
    }
}

static void keep_early_needs(struct worker *worker, struct job *job, const struct lowered *lowered)
{
    worker->needs.count = 0;
    for (size_t i = 0; i < lowered->need_count; i++) {
        if (fixup_import_kind(&lowered->needs[i]) >= R2R_IMPORT_GUARD)
            vec_push(&worker->needs, lowered->needs[i]);
    }
    job->early_need_count = worker->needs.count;
    if (job->early_need_count)
        job->early_needs = ARENA_COPY_VEC(&worker->results, &worker->needs);
}

static const char *lower_thread(struct worker *worker, const struct job *job,
                                struct lowered *lowered)
{
    struct lower_target target = ahead_target(job->unit);
    const char *declined = lower_method(worker->lowering, &target, job->body, lowered);
    if (declined)
        return declined;
    struct need *needs = ARENA_ARRAY(&worker->results, struct need, lowered->need_count);
    for (size_t i = 0; i < lowered->need_count; i++)
        needs[i] = ahead_thread_renamed(&job->unit->aot->thread, lowered->needs[i]);
    lowered->needs = needs;
    return NULL;
}

static void compile_job(const npgo_aot *aot, struct worker *worker, struct job *job,
                        const struct node *node)
{
    const struct method *method = node->method;
    struct lowered lowered;
    job->declined = job->body
                        ? lower_thread(worker, job, &lowered)
                        : lower_method(worker->lowering, &job->unit->target, method, &lowered);
    if (job->declined)
        return;
    AUTO(buffer_free) struct buffer text = {0};
    bool is_listed = begin_listing(aot->options.disassemble, method, &text);
    const struct code *code =
        generator_compile(worker->generator, lowered.function,
                          is_listed && aot->options.list_passes ? &text : NULL, &job->declined);
    if (!code)
        return;
    job->code = encode(aot, worker, method, code, &lowered);
    job->code_size = code->bytes.size;
    job->avoidable_calls = lowered.avoidable_calls;
    find_dependencies(aot, worker, job, node, &lowered);
    find_ties(worker, job, &lowered);
    if (runs_ahead(aot))
        keep_early_needs(worker, job, &lowered);
    if (!is_listed)
        return;
    list_code(aot->app.target, code, &lowered, &text);
    job->listing = arena_string(&worker->results, buffer_string(&text));
}

static npgo_error *compile_some(void *context, size_t task, unsigned worker_index)
{
    const struct wave *wave = context;
    npgo_aot *aot = wave->aot;
    struct worker *worker = &aot->workers[worker_index];
    if (!worker->lowering) {
        worker->lowering = lowering_new(aot->app.types);
        worker->generator = generator_new(aot->app.target);
    }
    bool is_large = task < wave->large.count;
    size_t first = is_large ? wave->large.items[task]
                            : wave->first + (task - wave->large.count) * wave->batch_size;
    size_t end = MIN_OF(first + (is_large ? 1 : wave->batch_size), aot->jobs.count);
    for (size_t i = first; i < end; i++) {
        struct job *job = &aot->jobs.items[i];
        if (job->is_large == is_large && !job->declined)
            compile_job(aot, worker, job, &aot->graph.nodes.items[i]);
    }
    return NULL;
}

size_t body_size_of(const struct method *method)
{
    struct il_body body;
    return metadata_body(type_metadata(method->owner), method_token(method), &body) ? body.code.size
                                                                                    : 0;
}

void compile_jobs(npgo_aot *aot, size_t first)
{
    size_t count = aot->jobs.count - first;
    size_t size = MIN_OF(count / aot->worker_count / BATCHES_A_WORKER + 1, MOST_JOBS_AT_ONCE);
    struct wave wave = {aot, first, size};
    for (size_t i = first; i < aot->jobs.count; i++) {
        /* Nearly all are tables, and reading every header would hold the workers up. */
        const struct method *method = aot->graph.nodes.items[i].method;
        aot->jobs.items[i].is_large =
            !strcmp(method->name, ".cctor") && body_size_of(method) > LARGE_BODY;
        if (aot->jobs.items[i].is_large)
            vec_push(&wave.large, i);
    }
    npgo_error_free(pool_run(aot->worker_count, wave.large.count + (count + size - 1) / size,
                             compile_some, &wave));
    vec_free(&wave.large);
}

void workers_retire(npgo_aot *aot)
{
    for (unsigned i = 0; i < aot->worker_count; i++) {
        struct worker *worker = &aot->workers[i];
        if (worker->lowering) {
            lowering_free(TAKE(worker->lowering));
            generator_free(TAKE(worker->generator));
        }
    }
}

void workers_free(npgo_aot *aot)
{
    workers_retire(aot);
    for (unsigned i = 0; i < aot->worker_count; i++) {
        struct worker *worker = &aot->workers[i];
        arena_free(&worker->results);
        r2r_methods_free(&worker->encoded);
        vec_free(&worker->imports);
        vec_free(&worker->needs);
        vec_free(&worker->dependencies);
    }
    free(aot->workers);
}
