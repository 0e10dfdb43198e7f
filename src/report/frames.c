#include "report/frames.h"

#include "model/spelling.h"

struct frame_table frame_table_open(const struct model *model)
{
    return (struct frame_table){model, .of_method = NEW_ARRAY(uint32_t, model->methods.count + 1)};
}

void frame_table_free(struct frame_table *table)
{
    vec_free(&table->frames);
    free(TAKE(table->of_method));
    interner_free(&table->spellings);
    buffer_free(&table->scratch);
}

/* The name is in the scratch buffer. */
static uint32_t add_frame(struct frame_table *table, size_t short_name_size, const char *assembly)
{
    size_t name_size = table->scratch.size;
    buffer_u8(&table->scratch, 0);
    buffer_text(&table->scratch, assembly);
    uint32_t frame = interner_add(&table->spellings, table->scratch.data, table->scratch.size);
    table->scratch.size = 0;
    const char *name = interner_string(&table->spellings, frame);
    if (frame > table->frames.count)
        vec_push(&table->frames,
                 (struct frame){name, name + name_size + 1, name_size, short_name_size});
    return frame;
}

uint32_t frame_of_method(struct frame_table *table, uint32_t method)
{
    if (!table->of_method[method]) {
        size_t short_name_size = model_spell_method(table->model, method, &table->scratch);
        table->of_method[method] =
            add_frame(table, short_name_size, model_method_assembly(table->model, method));
    }
    return table->of_method[method];
}

uint32_t frame_of_state(struct frame_table *table, enum sample_state state)
{
    static const char *const LABELS[SAMPLE_STATE_COUNT] = {
        [SAMPLE_NATIVE] = "[native code]",
        [SAMPLE_WAITING] = "[waiting]",
        [SAMPLE_BRIDGE_WAIT] = "[waiting for the GC bridge]",
    };
    if (!LABELS[state])
        return 0;
    buffer_text(&table->scratch, LABELS[state]);
    return add_frame(table, table->scratch.size, "");
}
