/* The parallel stage. A worker reuses its memory for every method and keeps only the results. */
#include "aot/app/compilation.h"
#include "aot/r2r/fixups.h"
#include "aot/r2r/instances.h"
#include "aot/x64/x64.h"
#include "base/pool.h"
#include "types/spell.h"

/* Neighbours in the graph tend to share callees, which a worker remembers. */
enum { JOBS_AT_ONCE = 16 };

struct wave {
    npgo_aot *aot;
    size_t first;
};

static void name_symbol(void *context, ir_symbol symbol, struct buffer *out)
{
    if (symbol >= IR_FIRST_SYMBOL)
        need_spell(out, &((const struct lowered *)context)->needs[symbol - IR_FIRST_SYMBOL]);
    else
        buffer_text(out, symbol < IR_STORE_HEAP_REF ? "throw" : "store a reference");
}

static const char *list_code(struct worker *worker, const char *wanted, const struct method *method,
                             const struct code *code, struct lowered *lowered)
{
    AUTO(buffer_free) struct buffer text = {0};
    method_spell(&text, method, SPELL_SHORT);
    if (!strstr(buffer_string(&text), wanted))
        return NULL;
    buffer_text(&text, ":\n");
    for (size_t i = 0; i < lowered->need_count; i++) {
        if (lowered->needs[i].kind < NEED_SAME_BODY)
            continue;
        buffer_text(&text, "; ");
        need_spell(&text, &lowered->needs[i]);
        buffer_text(&text, "\n");
    }
    x64_disassemble(code, name_symbol, lowered, &text);
    return arena_string(&worker->results, buffer_string(&text));
}

static const struct r2r_method *encode(struct worker *worker, const struct method *method,
                                       const struct code *code, const struct lowered *lowered)
{
    vec_resize(&worker->imports, lowered->need_count);
    for (size_t i = 0; i < lowered->need_count; i++) {
        const struct need *need = &lowered->needs[i];
        worker->imports.items[i] =
            (struct r2r_import){fixup_import_kind(need), {(const uint8_t *)need, sizeof *need}};
    }
    struct r2r_method_source source = {code, worker->imports.items, lowered->need_count};
    if (method_is_instantiation(method)) {
        source.signature = (struct bytes){(const uint8_t *)&method, sizeof(const struct method *)};
        source.hash = instance_hash(method);
    } else {
        source.row = token_row(method_token(method));
    }
    return r2r_method_new(&worker->encoded, &source);
}

static void keep_needs(struct worker *worker, struct job *job, const struct lowered *lowered)
{
    worker->kept_needs.count = 0;
    for (size_t i = 0; i < lowered->need_count; i++) {
        if (need_can_mark(&lowered->needs[i]))
            vec_push(&worker->kept_needs, lowered->needs[i]);
    }
    job->need_count = worker->kept_needs.count;
    if (job->need_count)
        job->needs = arena_copy(&worker->results, worker->kept_needs.items,
                                job->need_count * sizeof *job->needs);
}

static void compile_job(const npgo_aot *aot, struct worker *worker, struct job *job,
                        const struct method *method)
{
    struct lowered lowered;
    job->declined = lower_method(worker->lowering, &job->unit->target, method, &lowered);
    if (job->declined)
        return;
    const struct code *code = x64_compile(worker->x64, lowered.function, &job->declined);
    if (!code)
        return;
    job->code = encode(worker, method, code, &lowered);
    job->code_size = code->bytes.size;
    keep_needs(worker, job, &lowered);
    if (aot->options.disassemble)
        job->listing = list_code(worker, aot->options.disassemble, method, code, &lowered);
}

static npgo_error *compile_some(void *context, size_t batch, unsigned worker_index)
{
    const struct wave *wave = context;
    npgo_aot *aot = wave->aot;
    struct worker *worker = &aot->workers[worker_index];
    if (!worker->lowering) {
        worker->lowering = lowering_new(aot->app.types);
        worker->x64 = x64_new();
    }
    size_t first = wave->first + batch * JOBS_AT_ONCE;
    for (size_t i = first; i < MIN_OF(first + JOBS_AT_ONCE, aot->jobs.count); i++) {
        if (!aot->jobs.items[i].declined)
            compile_job(aot, worker, &aot->jobs.items[i], aot->graph.nodes.items[i].method);
    }
    return NULL;
}

void compile_jobs(npgo_aot *aot, size_t first)
{
    size_t batches = (aot->jobs.count - first + JOBS_AT_ONCE - 1) / JOBS_AT_ONCE;
    /* No job fails: a method that cannot be compiled is declined. */
    npgo_error_free(pool_run(aot->worker_count, batches, compile_some, &(struct wave){aot, first}));
}

void workers_retire(npgo_aot *aot)
{
    for (unsigned i = 0; i < aot->worker_count; i++) {
        struct worker *worker = &aot->workers[i];
        if (worker->lowering) {
            lowering_free(TAKE(worker->lowering));
            x64_free(TAKE(worker->x64));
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
        vec_free(&worker->kept_needs);
    }
    free(aot->workers);
}
