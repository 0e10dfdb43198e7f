#include "aot/r2r/stamp.h"

#include "aot/r2r/body_check.h"
#include "base/hash.h"
#include "metadata/body.h"
#include "metadata/il.h"
#include "metadata/pe_edit.h"
#include "types/resolve.h"

/* What checking a method costs, where loading one more member of its type costs 1. */
enum {
    LOW_ENOUGH = 4,
    COST_OF_A_CALLED_METHOD = 1 << 10,
    COST_OF_AN_ASSEMBLY = 1 << 20,
    NO_CANDIDATE = INT32_MAX,
};

void stamp_code(uint32_t hash, uint8_t code[STAMP_SIZE])
{
    code[0] = IL_LDC_I4;
    memcpy(code + 1, &hash, sizeof hash);
    code[STAMP_SIZE - 1] = IL_THROW;
}

/* Images from an earlier run may check that stamp, so it stays. */
static bool is_stamped(struct bytes code)
{
    return code.size > STAMP_SIZE && code.data[code.size - STAMP_SIZE] == IL_LDC_I4 &&
           code.data[code.size - 1] == IL_THROW;
}

static bool can_be_stamped(const struct metadata *file, uint32_t token)
{
    struct il_body body;
    struct method_def_row row = metadata_method_def(file, token);
    return metadata_body(file, token, &body) && !body.clause_count &&
           (!body.locals || body.init_locals) && !is_stamped(body.code) &&
           !(row.impl_flags & METHOD_IMPL_ASYNC) &&
           (row.flags & MEMBER_ACCESS_MASK) != ACCESS_COMPILER_CONTROLLED;
}

/* False if the runtime could not make the check. */
static bool find_loads(const struct method *method, assembly_set *loads)
{
    AUTO(body_check_free) struct body_check check = {0};
    body_check_make(&check, method, (struct bytes){0});
    const struct signature *signature = method->declared;
    bool is_whole = check.blob.size && type_add_loads(method->owner, loads) &&
                    type_add_loads(signature->result, loads);
    for (uint32_t i = 0; is_whole && i < signature->parameters->count; i++)
        is_whole = type_add_loads(signature->parameters->items[i], loads);
    for (size_t i = 0; is_whole && i < check.types.count; i++)
        is_whole = type_add_loads(check.types.items[i], loads);
    return is_whole;
}

struct choice {
    struct stamp *stamp;
    stamp_avoids *avoids;
    const void *context;
    size_t cost;
};

static void consider(struct choice *choice, const struct method *method, size_t cost)
{
    cost += method && choice->avoids(choice->context, method) ? COST_OF_A_CALLED_METHOD : 0;
    if (!method || cost >= choice->cost)
        return;
    AUTO_VEC assembly_set loads = {0};
    if (!find_loads(method, &loads))
        return;
    cost += (loads.count - 1) * COST_OF_AN_ASSEMBLY;
    if (cost >= choice->cost)
        return;
    choice->cost = cost;
    choice->stamp->method = method;
    vec_free(&choice->stamp->loads);
    choice->stamp->loads = loads;
    loads = (assembly_set){0};
}

void stamp_choose(struct stamp *stamp, const struct assembly *assembly, stamp_avoids *avoids,
                  const void *context)
{
    const struct metadata *file = assembly_metadata(assembly);
    if (!pe_can_grow(&file->pe))
        return;
    struct choice choice = {stamp, avoids, context, NO_CANDIDATE};
    struct token_range types = metadata_all(file, TABLE_TYPE_DEF);
    /* The first row, <Module>, cannot be named from outside. */
    for (uint32_t type = types.first + 1; type < types.end && choice.cost > LOW_ENOUGH; type++) {
        struct token_range methods = metadata_methods_of(file, type);
        struct token_range fields = metadata_fields_of(file, type);
        size_t cost = (methods.end - methods.first) + (fields.end - fields.first);
        for (uint32_t token = methods.first; token < methods.end && cost < choice.cost; token++) {
            if (can_be_stamped(file, token))
                consider(&choice, resolve_method(assembly, token, NULL), cost);
        }
    }
    stamp->hash = hash_bytes(file->pe.file.data, file->pe.file.size);
}

void stamp_free(struct stamp *stamp)
{
    vec_free(&stamp->loads);
}

/* It is the first column of the method's row. */
uint32_t stamp_offset(const struct stamp *stamp)
{
    const struct metadata *file = type_metadata(stamp->method->owner);
    size_t index = token_row(method_token(stamp->method)) - 1;
    return file->rows[TABLE_METHOD_DEF] + index * file->layouts[TABLE_METHOD_DEF].row_size -
           pe_bytes(&file->pe, file->pe.cli.metadata).data;
}

uint32_t stamp_write_body(const struct stamp *stamp, struct buffer *out)
{
    const struct metadata *file = type_metadata(stamp->method->owner);
    struct il_body body;
    metadata_body(file, method_token(stamp->method), &body);
    AUTO(buffer_free) struct buffer code = {0};
    buffer_append(&code, body.code.data, body.code.size);
    stamp_code(stamp->hash, buffer_extend(&code, STAMP_SIZE));
    il_body_write(out, buffer_bytes(&code), MAX_OF(body.max_stack, 1), body.locals);
    return file->pe.cli.metadata.rva + stamp_offset(stamp);
}

void stamp_write_copy(const struct stamp *stamp, FILE *out)
{
    AUTO(buffer_free) struct buffer body = {0};
    uint32_t pointer = stamp_write_body(stamp, &body);
    pe_write_grown(&type_metadata(stamp->method->owner)->pe, buffer_bytes(&body), pointer, out);
}
