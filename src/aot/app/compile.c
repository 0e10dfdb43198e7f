/* The parallel stage. A worker reuses its memory for every method and keeps only the results. */
#include "aot/app/compilation.h"
#include "aot/r2r/fixups.h"
#include "aot/r2r/instances.h"
#include "aot/x64/x64.h"
#include "base/pool.h"
#include "types/spell.h"

/* Neighbours in the graph tend to share callees, which a worker remembers; but the others wait for
 * the last batch of a wave. */
enum { MOST_JOBS_AT_ONCE = 16, BATCHES_A_WORKER = 100 };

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

static void find_dependencies(const npgo_aot *aot, struct worker *worker, struct job *job,
                              const struct node *node, const struct lowered *lowered)
{
    worker->dependencies.count = 0;
    for (size_t i = 0; i < lowered->need_count; i++)
        mark_dependencies(&aot->marker, node, &lowered->needs[i], &worker->dependencies);
    job->dependency_count = worker->dependencies.count;
    if (job->dependency_count)
        job->dependencies = ARENA_COPY_VEC(&worker->results, &worker->dependencies);
}

static void compile_job(const npgo_aot *aot, struct worker *worker, struct job *job,
                        const struct node *node)
{
    const struct method *method = node->method;
    struct lowered lowered;
    job->declined = lower_method(worker->lowering, &job->unit->target, method, &lowered);
    if (job->declined)
        return;
    const struct code *code = x64_compile(worker->x64, lowered.function, &job->declined);
    if (!code)
        return;
    job->code = encode(worker, method, code, &lowered);
    job->code_size = code->bytes.size;
    find_dependencies(aot, worker, job, node, &lowered);
    if (aot->options.disassemble)
        job->listing = list_code(worker, aot->options.disassemble, method, code, &lowered);
}

static void compile_some(void *context, size_t first, size_t end, unsigned worker_index)
{
    const struct wave *wave = context;
    npgo_aot *aot = wave->aot;
    struct worker *worker = &aot->workers[worker_index];
    if (!worker->lowering) {
        worker->lowering = lowering_new(aot->app.types);
        worker->x64 = x64_new();
    }
    for (size_t i = wave->first + first; i < wave->first + end; i++) {
        if (!aot->jobs.items[i].declined)
            compile_job(aot, worker, &aot->jobs.items[i], &aot->graph.nodes.items[i]);
    }
}

void compile_jobs(npgo_aot *aot, size_t first)
{
    size_t count = aot->jobs.count - first;
    size_t size = MIN_OF(count / aot->worker_count / BATCHES_A_WORKER + 1, MOST_JOBS_AT_ONCE);
    pool_run_batches(aot->worker_count, count, size, compile_some, &(struct wave){aot, first});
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
        vec_free(&worker->dependencies);
    }
    free(aot->workers);
}
