#include "aot/ahead/assembler.h"

#include "base/text.h"
#include "metadata/body.h"
#include "types/spell.h"

/* More than a tiny header allows, which could have no clause. */
enum { MAX_STACK = 16 };

const struct type *core_type_named(const struct assembly *core, const char *name)
{
    const char *dot = strrchr(name, '.');
    AUTO_FREE char *namespace = str_format("%.*s", (int)(dot - name), name);
    AUTO_FREE char *own = str_format("%.*s", (int)strcspn(dot + 1, "["), dot + 1);
    const struct type *type = type_find(core, namespace, own);
    return strchr(name, '[') ? type_vector(type) : type;
}

static const struct method *member_named(const struct type *owner, const char *member)
{
    AUTO_FREE char *name = str_format("%.*s", (int)strcspn(member, "("), member);
    for (const struct method *each = NULL; (each = method_next_named(owner, name, each));) {
        AUTO_FREE char *text = method_text(each);
        if (text_ends_with(text, member))
            return each;
    }
    return NULL;
}

static uint32_t token_named(struct assembler *assembler, const char *name, const char *member)
{
    const struct type *type = core_type_named(assembler->core, name);
    const struct method *method = type && member ? member_named(type, member) : NULL;
    if (!type || (member && !method)) {
        assembler->lacks_a_name = true;
        return 0;
    }
    return method ? emit_method(&assembler->emitter, method) : emit_type(&assembler->emitter, type);
}

static uint32_t add_locals(struct assembler *assembler, const char *const *names)
{
    AUTO_VEC VEC(const struct type *) types = {0};
    for (; names && *names; names++)
        vec_push(&types, core_type_named(assembler->core, *names));
    const struct type_list *list = type_list_of(assembler->core->system, types.items, types.count);
    assembler->lacks_a_name |= !list;
    return list && list->count ? emit_locals(&assembler->emitter, list) : 0;
}

static void put_line(struct assembler *assembler, const struct asm_line *line,
                     const uint32_t *labels, struct buffer *code)
{
    enum il_opcode opcode = line->opcode;
    if (opcode >= IL_TWO_BYTES)
        buffer_u8(code, IL_PREFIX);
    buffer_u8(code, opcode);
    if (il_is_branch(opcode))
        buffer_u32(code, labels[line->number] - code->size - sizeof(uint32_t));
    else if (line->type)
        buffer_u32(code, token_named(assembler, line->type, line->member));
    else if (opcode >= IL_LDARG && opcode <= IL_STLOC)
        buffer_u16(code, line->number);
    else if (opcode == IL_LDC_I8)
        buffer_u64(code, line->number);
    else if (opcode == IL_LDC_I4 || il_has_token(opcode))
        buffer_u32(code, line->number);
}

/* The places of the directives from ASM_TRY on. */
enum { TRY, FILTER, CATCH, END, PLACE_COUNT };

static void put_lines(struct assembler *assembler, uint32_t *labels, uint32_t *places,
                      struct buffer *code)
{
    code->size = 0;
    VEC_EACH (line, &assembler->lines) {
        if (line->opcode == ASM_LABEL)
            labels[line->number] = code->size;
        else if (line->opcode > ASM_LABEL)
            places[line->opcode - ASM_TRY] = code->size;
        else
            put_line(assembler, line, labels, code);
    }
}

void assembler_put(struct assembler *assembler, const struct asm_line *lines, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vec_push(&assembler->lines, lines[i]);
}

void assembler_end_method(struct assembler *assembler, const char *name, const char *const *locals)
{
    static const uint8_t SIGNATURE[] = {SIGNATURE_DEFAULT, 1, ELEMENT_VOID, ELEMENT_OBJECT};
    struct metadata_builder *builder = &assembler->builder;
    AUTO(buffer_free) struct buffer code = {0};
    uint32_t labels[ASM_MOST_LABELS] = {0}, places[PLACE_COUNT] = {0};
    for (int pass = 0; pass < 2; pass++) /* the first finds the labels */
        put_lines(assembler, labels, places, &code);
    assembler->lines.count = 0;
    struct method_def_row row = {
        builder_body(builder, buffer_bytes(&code), MAX_STACK, add_locals(assembler, locals))};
    if (places[END])
        il_body_add_clause(&builder->bodies, code.size,
                           (struct il_clause){IL_CLAUSE_FILTER, places[TRY],
                                              places[FILTER] - places[TRY], places[CATCH],
                                              places[END] - places[CATCH],
                                              .filter_offset = places[FILTER]});
    row.impl_flags = METHOD_IMPL_NO_INLINING;
    row.flags = ACCESS_PUBLIC | METHOD_ATTR_STATIC;
    row.name = builder_string(builder, name);
    row.signature = builder_blob(builder, (struct bytes){SIGNATURE, sizeof SIGNATURE});
    row.param_list = token_of(TABLE_PARAM, 1);
    builder_add_method_def(builder, row);
}

void assembler_begin(struct assembler *assembler, const char *name)
{
    assembler->emitter.builder = &assembler->builder;
    builder_begin_assembly(&assembler->builder, name, NULL);
}

bool assembler_finish(struct assembler *assembler, struct buffer *out)
{
    AUTO_PTR(npgo_error_free) npgo_error *error = builder_write_pe(&assembler->builder, out);
    vec_free(&assembler->lines);
    emitter_free(&assembler->emitter);
    metadata_builder_free(&assembler->builder);
    return !error && !assembler->lacks_a_name;
}
