#include "model/shelf.h"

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
    MOVE(&run->modules);
    MOVE(&run->activity.threads);
}

void model_shelve(struct model *model, struct model_trace *trace)
{
    VEC_EACH (each, &trace->runs) {
        struct model_run *run = *each;
        run->shelf_offset = model->spill.size;
        move_long_lists(run, write_list, &model->spill);
        run->is_shelved = !model->spill.has_failed;
        if (run->is_shelved)
            move_long_lists(run, free_list, NULL);
    }
}

static void read_back(const struct model *model, struct model_run *run)
{
    move_long_lists(run, read_list, &(struct reading){&model->spill, run->shelf_offset});
    run->is_shelved = false;
}

void model_unshelve(const struct model *model, struct model_trace *trace)
{
    VEC_EACH (run, &trace->runs)
        if ((*run)->is_shelved)
            read_back(model, *run);
}

const struct model_run *model_borrow(const struct model *model, const struct model_run *run)
{
    if (!run->is_shelved)
        return run;
    struct model_run *copy = NEW(struct model_run);
    *copy = *run;
    copy->is_borrowed_copy = true;
    move_short_lists(copy, copy_list, NULL);
    read_back(model, copy);
    return copy;
}

void model_give_back(const struct model_run *run)
{
    if (run->is_borrowed_copy)
        model_run_free((struct model_run *)run);
}
