#include "aot/r2r/fixups.h"

#include "aot/r2r/body_check.h"
#include "aot/r2r/stamp.h"

/* The runtime's numbers for them. */
static const uint8_t ROUTINES[ROUTINE_COUNT] = {
    [ROUTINE_THROW] = 0x20,
    [ROUTINE_RETHROW] = 0x21,
    [ROUTINE_THROW_OVERFLOW] = 0x22,
    [ROUTINE_STORE_ELEMENT] = 0x38,
    [ROUTINE_ELEMENT_ADDRESS] = 0x39,
    [ROUTINE_FILL_BYTES] = 0x3F,
    [ROUTINE_COPY_BYTES] = 0x41,
    [ROUTINE_TYPE_OBJECT] = 0x54,
    [ROUTINE_METHOD_OBJECT] = 0x55,
    [ROUTINE_FIELD_OBJECT] = 0x56,
    [ROUTINE_BOX_NULLABLE] = 0x59,
    [ROUTINE_UNBOX] = 0x5A,
    [ROUTINE_UNBOX_NULLABLE] = 0x5B,
    [ROUTINE_NEW_ARRAY] = 0x5C,
    [ROUTINE_NEW] = 0x60,
    [ROUTINE_NEW_VECTOR] = 0x61,
    [ROUTINE_CAST] = 0x62,
    [ROUTINE_IS_INSTANCE] = 0x63,
    [ROUTINE_STATICS + STATICS_REFERENCES] = 0x64,
    [ROUTINE_STATICS + STATICS_PLAIN] = 0x65,
    [ROUTINE_STATICS + STATICS_THREAD_REFERENCES] = 0x66,
    [ROUTINE_STATICS + STATICS_THREAD_PLAIN] = 0x67,
    [ROUTINE_VIRTUAL_TARGET] = 0x68,
    [ROUTINE_CATCHES] = 0x69,
    [ROUTINE_REMAINDER_F64] = 0xE0,
    [ROUTINE_REMAINDER_F32] = 0xE1,
};

/* A check of a body swallows the runtime's errors, and the other checks do not. They are safe after
 * it, since they name only what the body names, or what a stamp has vouched for. */
static const struct {
    uint8_t import, fixup;
} KINDS[] = {
    [NEED_ROUTINE] = {R2R_IMPORT_EAGER, FIXUP_ROUTINE},
    [NEED_CALL] = {R2R_IMPORT_CALL, FIXUP_METHOD_ENTRY},
    [NEED_DISPATCH] = {R2R_IMPORT_DISPATCH, FIXUP_VIRTUAL_ENTRY},
    [NEED_NEW] = {R2R_IMPORT_HELPER, FIXUP_NEW},
    [NEED_NEW_VECTOR] = {R2R_IMPORT_HELPER, FIXUP_NEW_VECTOR},
    [NEED_CAST] = {R2R_IMPORT_HELPER, FIXUP_CAST},
    [NEED_IS_INSTANCE] = {R2R_IMPORT_HELPER, FIXUP_IS_INSTANCE},
    [NEED_STATICS] = {R2R_IMPORT_HELPER, FIXUP_STATICS},
    [NEED_STATIC_ADDRESS] = {R2R_IMPORT_HELPER, FIXUP_FIELD_ADDRESS},
    [NEED_TYPE_HANDLE] = {R2R_IMPORT_VALUE, FIXUP_TYPE_HANDLE},
    [NEED_METHOD_HANDLE] = {R2R_IMPORT_VALUE, FIXUP_METHOD_HANDLE},
    [NEED_FIELD_HANDLE] = {R2R_IMPORT_VALUE, FIXUP_FIELD_HANDLE},
    [NEED_ENTRY_POINT] = {R2R_IMPORT_VALUE, FIXUP_METHOD_ENTRY},
    [NEED_FIELD_DATA] = {R2R_IMPORT_VALUE, FIXUP_FIELD_ADDRESS},
    [NEED_STRING] = {R2R_IMPORT_STRING, FIXUP_STRING},
    [NEED_SAME_BODY] = {R2R_IMPORT_GUARD, FIXUP_CHECK_BODY},
    [NEED_SAME_LAYOUT] = {R2R_IMPORT_VALUE, FIXUP_CHECK_LAYOUT},
    [NEED_SAME_OFFSET] = {R2R_IMPORT_VALUE, FIXUP_CHECK_OFFSET},
    [NEED_SAME_BUILD] = {R2R_IMPORT_GUARD, FIXUP_CHECK_BODY},
};

enum r2r_import_kind fixup_import_kind(const struct need *need)
{
    /* The usual thunk finds its cell by the return address, which a tail call does not leave. */
    if (need->kind == NEED_CALL && need->number)
        return R2R_IMPORT_DISPATCH;
    return need->context ? R2R_IMPORT_HELPER : KINDS[need->kind].import;
}

static void write_kind(struct buffer *out, enum fixup kind, uint32_t module)
{
    buffer_u8(out, kind | (module ? FIXUP_IN_MODULE : 0));
    if (module)
        buffer_compressed(out, module);
}

void fixup_write_layout(const struct layout *layout, struct buffer *out)
{
    enum { CHECKS_REFERENCES = 0x08, HAS_NO_REFERENCES = 0x10, WORDS_IN_BYTE = 8 };
    buffer_compressed(out, CHECKS_REFERENCES | (layout->has_references ? 0 : HAS_NO_REFERENCES));
    buffer_compressed(out, layout->size);
    for (uint32_t word = 0; layout->has_references && word < layout->size / WORD_SIZE; word++) {
        if (word % WORDS_IN_BYTE == 0)
            buffer_u8(out, 0);
        out->data[out->size - 1] |= (layout->words[word] == WORD_REFERENCE) << word % WORDS_IN_BYTE;
    }
}

/* The runtime adds the header for any field of a class, static ones too. */
uint32_t fixup_checked_offset(const struct field *field, uint32_t offset)
{
    return offset + (type_is_value(field->owner) ? 0 : OBJECT_HEADER_SIZE);
}

static void write_string(struct names *names, const struct need *need, struct buffer *out)
{
    uint32_t token = need->number;
    bool is_foreign = token && need->scope != names->home;
    if (is_foreign)
        token = builder_utf16_string(&names->manifest,
                                     metadata_user_string(assembly_metadata(need->scope), token));
    write_kind(out, FIXUP_STRING, is_foreign ? names->manifest_module : 0);
    buffer_compressed(out, token_row(token));
}

static void write_body_check(struct names *names, const struct need *need, struct buffer *out)
{
    const struct method *method = need->method;
    uint8_t stamp[STAMP_SIZE];
    stamp_code(need->number, stamp);
    AUTO(body_check_free) struct body_check check = {0};
    body_check_make(&check, method,
                    (struct bytes){stamp, need->kind == NEED_SAME_BUILD ? sizeof stamp : 0});
    uint32_t module = module_of_method(names, method);
    write_kind(out, FIXUP_CHECK_BODY, module);
    buffer_compressed(out, check.blob.size);
    buffer_append(out, check.blob.data, check.blob.size);
    buffer_compressed(out, check.types.count);
    VEC_EACH (type, &check.types)
        write_type(names, out, *type, module);
    write_method(names, out, method, 0, NULL);
}

static void write_method_need(struct names *names, const struct need *need, struct buffer *out)
{
    const struct method *method = need->method;
    bool is_generic = method_is_instantiation(method);
    bool is_exact = need->kind == NEED_CALL
                        ? need->is_exact
                        : need->kind != NEED_DISPATCH && !(method_traits(method) & HAS_CANON);
    write_kind(out, KINDS[need->kind].fixup, module_of_method(names, method));
    write_method(names, out, method,
                 is_exact && (is_generic || need->type) ? MEMBER_INSTANTIATING_STUB : 0,
                 need->type);
}

static void write_lookup(struct names *names, const struct need *need, struct buffer *out)
{
    static const uint8_t LOOKUPS[] = {[IR_TYPE_CONTEXT] = FIXUP_TYPE_LOOKUP,
                                      [IR_METHOD_CONTEXT] = FIXUP_METHOD_LOOKUP,
                                      [IR_THIS_CONTEXT] = FIXUP_THIS_LOOKUP};
    buffer_u8(out, LOOKUPS[need->context]);
    if (need->context == IR_THIS_CONTEXT)
        write_type(names, out, need->context_type, 0);
}

void fixup_write(struct names *names, struct layouts *layouts, const struct need *need,
                 struct buffer *out)
{
    enum fixup kind = KINDS[need->kind].fixup;
    if (need->context)
        write_lookup(names, need, out);
    if (need->kind == NEED_ROUTINE) {
        buffer_u8(out, kind);
        buffer_compressed(out, ROUTINES[need->number]);
    } else if (need->kind == NEED_STRING) {
        write_string(names, need, out);
    } else if (kind == FIXUP_CHECK_BODY) {
        write_body_check(names, need, out);
    } else if (need_method(need)) {
        write_method_need(names, need, out);
    } else if (need->field) {
        write_kind(out, kind, module_of_field(names, need->field));
        if (need->kind == NEED_SAME_OFFSET)
            buffer_compressed(out, fixup_checked_offset(need->field, need->number));
        write_field(names, out, need->field);
    } else {
        buffer_u8(out, kind + need->number);
        write_type(names, out, need->type, 0);
        if (need->kind == NEED_SAME_LAYOUT)
            fixup_write_layout(layout_of(layouts, need->type), out);
    }
}
