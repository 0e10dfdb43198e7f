#include "model/shelf.h"

/* While it is on disk, its long lists keep their lengths and have no items. */
struct shelved_run {
    struct model_run run;
    bool is_on_disk, is_borrowed_copy;
    uint64_t offset;
};

struct model_run *model_add_run(struct model_trace *trace, uint32_t process)
{
    struct shelved_run *shelved = vec_push(&trace->runs, NEW(struct shelved_run));
    shelved->run.facts.process = process;
    return &shelved->run;
}

void shelved_run_free(struct shelved_run *shelved)
{
    vec_free(&shelved->run.facts.modules);
    vec_free(&shelved->run.compilations);
    activity_free(&shelved->run.activity);
    counts_free(&shelved->run.counts);
    free(shelved);
}

const struct run_facts *run_facts(const struct shelved_run *shelved)
{
    return &shelved->run.facts;
}

bool run_has_compilations(const struct shelved_run *shelved)
{
    return shelved->run.compilations.count;
}

bool run_has_counts(const struct shelved_run *shelved)
{
    return shelved->run.counts.probes.count;
}

/* Returns where the list's items are from now on. */
typedef void *list_mover(void *context, void *items, size_t size);

#define MOVE(vec)                                                                                  \
    ((vec)->items = move(context, (vec)->items, (vec)->count * vec_item_size(vec)),                \
     (vec)->capacity = (vec)->count)

static void move_thread(struct model_thread *thread, list_mover *move, void *context)
{
    MOVE(&thread->samples);
    MOVE(&thread->log.chunks);
    MOVE(&thread->log.renumbered);
    struct buffer *tail = &thread->log.tail;
    tail->data = move(context, tail->data, tail->size);
    tail->capacity = tail->size;
}

static void move_long_lists(struct model_run *run, list_mover *move, void *context)
{
    MOVE(&run->compilations);
    MOVE(&run->counts.probes);
    MOVE(&run->counts.values);
    MOVE(&run->activity.stacks);
    MOVE(&run->activity.pauses);
    for (size_t kind = 0; kind < INCIDENT_KIND_COUNT; kind++)
        MOVE(&run->activity.incidents[kind]);
    MOVE(&run->activity.code_samples);
    VEC_EACH (thread, &run->activity.threads)
        move_thread(thread, move, context);
}

static void *write_list(void *file, void *items, size_t size)
{
    struct spilled_chunk chunk;
    if (size)
        spill_write(file, (struct bytes){items, size}, &chunk);
    return items;
}

static void *free_list(void *context, void *items, size_t size)
{
    (void)context, (void)size;
    free(items);
    return NULL;
}

struct reading {
    const struct spill_file *file;
    uint64_t offset;
};

static void *read_list(void *context, void *items, size_t size)
{
    struct reading *reading = context;
    if (!size)
        return NULL;
    items = mem_resize(NULL, 1, size);
    spill_read(reading->file, (struct spilled_chunk){reading->offset, size}, items);
    reading->offset += size;
    return items;
}

static void *copy_list(void *context, void *items, size_t size)
{
    (void)context;
    return size ? memcpy(mem_resize(NULL, 1, size), items, size) : NULL;
}

static void move_short_lists(struct model_run *run, list_mover *move, void *context)
{
    MOVE(&run->facts.modules);
    MOVE(&run->activity.threads);
}

void model_shelve(struct model *model, struct model_trace *trace)
{
    VEC_EACH (each, &trace->runs) {
        struct shelved_run *shelved = *each;
        if (shelved->is_on_disk)
            continue;
        shelved->offset = model->spill.size;
        move_long_lists(&shelved->run, write_list, &model->spill);
        shelved->is_on_disk = !model->spill.has_failed;
        if (shelved->is_on_disk)
            move_long_lists(&shelved->run, free_list, NULL);
    }
}

struct model_run *model_unshelve(const struct model *model, struct shelved_run *shelved)
{
    if (shelved->is_on_disk)
        move_long_lists(&shelved->run, read_list,
                        &(struct reading){&model->spill, shelved->offset});
    shelved->is_on_disk = false;
    return &shelved->run;
}

const struct model_run *model_borrow(const struct model *model, const struct shelved_run *shelved)
{
    if (!shelved->is_on_disk)
        return &shelved->run;
    struct shelved_run *copy = NEW(struct shelved_run);
    *copy = *shelved;
    copy->is_borrowed_copy = true;
    move_short_lists(&copy->run, copy_list, NULL);
    return model_unshelve(model, copy);
}

void model_give_back(const struct model_run *run)
{
    struct shelved_run *shelved = (struct shelved_run *)run;
    if (shelved->is_borrowed_copy)
        shelved_run_free(shelved);
}
