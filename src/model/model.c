#include "model/model.h"

#include "model/shelf.h"

#include "base/text.h"

text_id model_add_text(struct model *model, const char *text)
{
    return text && *text ? interner_add_string(&model->texts, text) : 0;
}

name_id model_add_name(struct model *model, const char *name)
{
    return name && *name ? interner_add_string(&model->names, name) : 0;
}

/* "Name, Version=..."; a name that holds a comma has a backslash before it. */
text_id model_add_simple_name(struct model *model, text_id full_name)
{
    AUTO(buffer_free) struct buffer name = {0};
    for (const char *at = model_text(model, full_name); *at && *at != ','; at++) {
        at += at[0] == '\\' && at[1];
        buffer_u8(&name, (uint8_t)*at);
    }
    return model_add_text(model, buffer_string(&name));
}

uint32_t model_add_assembly(struct model *model, struct model_assembly assembly)
{
    return interner_add(&model->assemblies, &assembly, sizeof assembly);
}

bool model_assembly_has_pdb(const struct model_assembly *assembly)
{
    static const uint8_t NONE[GUID_SIZE];
    return memcmp(assembly->pdb_id, NONE, GUID_SIZE) != 0;
}

bool model_assembly_is_unnamed(const struct model *model, uint32_t id)
{
    return id &&
           text_starts_with(model_text(model, model_assembly(model, id)->name), UNNAMED_MODULE);
}

uint32_t type_table_add(struct type_table *table, struct model_type type)
{
    struct model_list arguments = type_table_list(table, type.arguments);
    type.parts = 1;
    for (size_t i = 0; i < arguments.count; i++) {
        type.parts += type_table_type(table, arguments.items[i])->parts;
        if (type.parts > MODEL_MOST_TYPE_PARTS)
            return 0;
    }
    return interner_add(&table->types, &type, sizeof type);
}

uint32_t type_table_add_list(struct type_table *table, const uint32_t *types, size_t count)
{
    return count ? interner_add(&table->lists, types, count * sizeof *types) : 0;
}

void type_table_free(struct type_table *table)
{
    interner_free(&table->types);
    interner_free(&table->lists);
}

struct model_method model_method_key(const struct model *model, struct model_method method)
{
    /* The token implies an owner that has no arguments, whether or not the trace described it. */
    if (method.owner && !type_table_type(&model->types, method.owner)->arguments)
        method.owner = 0;
    /* The key includes the names, because builds with no PDB id, and differently trimmed copies of
     * one build, give one token to different methods. */
    return method;
}

uint32_t model_add_method(struct model *model, struct model_method method)
{
    struct model_method key = model_method_key(model, method);
    for (uint64_t hash = hash_bytes(&key, sizeof key);; hash++) {
        uint64_t *id = map_slot(&model->method_ids, hash);
        if (!*id) {
            vec_push(&model->methods, method);
            return (uint32_t)(*id = model->methods.count);
        }
        struct model_method *known = &model->methods.items[*id - 1];
        struct model_method known_key = model_method_key(model, *known);
        if (memcmp(&key, &known_key, sizeof key) == 0) {
            known->owner = method.owner ? method.owner : known->owner;
            return (uint32_t)*id;
        }
    }
}

uint32_t model_add_label(struct model *model, const char *label)
{
    return model_add_method(
        model, (struct model_method){IDENTITY_NAME, .name = model_add_name(model, label)});
}

bool model_names_look_generic(const struct model *model, const struct model_method *method)
{
    return strpbrk(model_name(model, method->type_name), "[`") ||
           strstr(model_name(model, method->signature), "generic ");
}

bool model_names_are_monos(const struct model *model, const struct model_method *method)
{
    const char *signature = model_name(model, method->signature), *open = strchr(signature, '(');
    return open && open > signature && open[-1] != ' ' && !strstr(open, "  (");
}

static int compare_counts(const void *left, const void *right, void *model)
{
    const struct event_count *a = left, *b = right;
    int by_provider = strcmp(model_text(model, a->provider), model_text(model, b->provider));
    if (by_provider || a->id != b->id)
        return by_provider ? by_provider : ORDER_OF(a->id, b->id);
    return strcmp(model_text(model, a->name), model_text(model, b->name));
}

void model_sort_counts(const struct model *model, struct model_trace *trace)
{
    sort_items_with(trace->counts.items, trace->counts.count, sizeof *trace->counts.items,
                    compare_counts, (void *)model);
}

static int compare_compilations(const void *left, const void *right)
{
    const struct compilation *a = left, *b = right;
    if (a->time != b->time)
        return (a->time == NO_TIME) != (b->time == NO_TIME) ? ORDER_OF(b->time, a->time)
                                                            : ORDER_OF(a->time, b->time);
    return a->handle != b->handle ? ORDER_OF(a->handle, b->handle)
                                  : ORDER_OF(a->address, b->address);
}

void model_sort_compilations(struct model_run *run)
{
    /* They mostly come in order, and then this is all there is to do. */
    const struct compilation *rows = run->compilations.items;
    for (size_t i = 1; i < run->compilations.count; i++)
        if (compare_compilations(&rows[i - 1], &rows[i]) > 0) {
            vec_sort(&run->compilations, compare_compilations);
            return;
        }
}

void model_trace_free(struct model_trace *trace)
{
    VEC_EACH (run, &trace->runs)
        shelved_run_free(*run);
    vec_free(&trace->runs);
    vec_free(&trace->counts);
    free(trace);
}

void model_free(struct model *model)
{
    VEC_EACH (trace, &model->traces)
        model_trace_free(*trace);
    vec_free(&model->traces);
    map_free(&model->chosen_methods);
    spill_file_close(&model->spill);
    vec_free(&model->methods);
    type_table_free(&model->types);
    map_free(&model->method_ids);
    interner_free(&model->assemblies);
    interner_free(&model->names);
    interner_free(&model->texts);
}
