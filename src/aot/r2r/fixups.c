#include "aot/r2r/fixups.h"

#include "aot/r2r/body_check.h"
#include "aot/r2r/stamp.h"

static const uint8_t HELPERS[ROUTINE_COUNT] = {
    [ROUTINE_THROW] = HELPER_THROW,
    [ROUTINE_RETHROW] = HELPER_RETHROW,
    [ROUTINE_THROW_OVERFLOW] = HELPER_THROW_OVERFLOW,
    [ROUTINE_STORE_ELEMENT] = HELPER_STORE_ELEMENT,
    [ROUTINE_ELEMENT_ADDRESS] = HELPER_ELEMENT_ADDRESS,
    [ROUTINE_FILL_BYTES] = HELPER_FILL_BYTES,
    [ROUTINE_COPY_BYTES] = HELPER_COPY_BYTES,
    [ROUTINE_TYPE_OBJECT] = HELPER_TYPE_OBJECT,
    [ROUTINE_METHOD_OBJECT] = HELPER_METHOD_OBJECT,
    [ROUTINE_FIELD_OBJECT] = HELPER_FIELD_OBJECT,
    [ROUTINE_BOX_NULLABLE] = HELPER_BOX_NULLABLE,
    [ROUTINE_UNBOX] = HELPER_UNBOX,
    [ROUTINE_UNBOX_NULLABLE] = HELPER_UNBOX_NULLABLE,
    [ROUTINE_NEW_ARRAY] = HELPER_NEW_ARRAY,
    [ROUTINE_NEW] = HELPER_NEW,
    [ROUTINE_NEW_VECTOR] = HELPER_NEW_VECTOR,
    [ROUTINE_CAST] = HELPER_CAST,
    [ROUTINE_IS_INSTANCE] = HELPER_IS_INSTANCE,
    [ROUTINE_STATICS + STATICS_REFERENCES] = HELPER_REFERENCE_STATICS,
    [ROUTINE_STATICS + STATICS_PLAIN] = HELPER_PLAIN_STATICS,
    [ROUTINE_STATICS + STATICS_THREAD_REFERENCES] = HELPER_THREAD_REFERENCE_STATICS,
    [ROUTINE_STATICS + STATICS_THREAD_PLAIN] = HELPER_THREAD_PLAIN_STATICS,
    [ROUTINE_VIRTUAL_TARGET] = HELPER_VIRTUAL_TARGET,
    [ROUTINE_CATCHES] = HELPER_CATCHES,
    [ROUTINE_REMAINDER_F64] = HELPER_REMAINDER_F64,
    [ROUTINE_REMAINDER_F32] = HELPER_REMAINDER_F32,
    [ROUTINE_POLL_COLLECTOR] = HELPER_POLL_COLLECTOR,
    [ROUTINE_BEGIN_NATIVE_CALL] = HELPER_BEGIN_NATIVE_CALL,
    [ROUTINE_END_NATIVE_CALL] = HELPER_END_NATIVE_CALL,
    [ROUTINE_ENTER_FROM_NATIVE] = HELPER_ENTER_FROM_NATIVE,
    [ROUTINE_RETURN_TO_NATIVE] = HELPER_RETURN_TO_NATIVE,
};

/* A check of a body swallows the runtime's errors, and the other checks do not. They are safe after
 * it, since they name only what the body names, or what a stamp has vouched for. */
static const struct {
    uint8_t import, fixup;
} KINDS[] = {
    [NEED_ROUTINE] = {R2R_IMPORT_EAGER, FIXUP_HELPER},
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
    [NEED_IMPORT] = {R2R_IMPORT_VALUE, FIXUP_IMPORT},
    [NEED_IMPORT_WORD] = {R2R_IMPORT_VALUE, FIXUP_IMPORT_WORD},
    [NEED_STRING] = {R2R_IMPORT_STRING, FIXUP_STRING},
    [NEED_SAME_BODY] = {R2R_IMPORT_GUARD, FIXUP_CHECK_BODY},
    [NEED_SAME_LAYOUT] = {R2R_IMPORT_VALUE, FIXUP_CHECK_LAYOUT},
    [NEED_SAME_OFFSET] = {R2R_IMPORT_VALUE, FIXUP_CHECK_OFFSET},
    [NEED_INSTRUCTIONS] = {R2R_IMPORT_GUARD, FIXUP_CHECK_INSTRUCTIONS},
    [NEED_SAME_BUILD] = {R2R_IMPORT_GUARD, FIXUP_CHECK_BODY},
};

enum r2r_import_kind fixup_import_kind(const struct need *need)
{
    if (need->is_early)
        return R2R_IMPORT_VALUE;
    /* The usual thunk finds its cell by the return address, which a tail call does not leave. */
    if (need->kind == NEED_CALL && need->number)
        return R2R_IMPORT_DISPATCH;
    return need->context ? R2R_IMPORT_HELPER : KINDS[need->kind].import;
}

void fixup_write_layout(const struct target *target, struct layouts *layouts,
                        const struct type *type, struct buffer *out)
{
    enum {
        IS_AGGREGATE = 0x01,
        CHECKS_REFERENCES = 0x08,
        HAS_NO_REFERENCES = 0x10,
        WORDS_IN_BYTE = 8
    };
    const struct layout *layout = layout_of(layouts, type);
    const struct convention *convention = target->convention;
    enum aggregate kind = convention->aggregate_of
                              ? convention->aggregate_of(target->runtime, layouts, type)
                              : NO_AGGREGATE;
    buffer_compressed(out, (kind ? IS_AGGREGATE : 0) | CHECKS_REFERENCES |
                               (layout->has_references ? 0 : HAS_NO_REFERENCES));
    buffer_compressed(out, layout->size);
    if (kind)
        buffer_compressed(out, kind);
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

void fixup_write_string(struct names *names, struct bytes text, struct buffer *out)
{
    write_fixup_kind(out, FIXUP_STRING, names->manifest_module);
    buffer_compressed(out, token_row(builder_utf16_string(&names->manifest, text)));
}

static void write_string(struct names *names, const struct need *need, struct buffer *out)
{
    if (need->number && need->scope != names->home) {
        fixup_write_string(names,
                           metadata_user_string(assembly_metadata(need->scope), need->number), out);
        return;
    }
    buffer_u8(out, FIXUP_STRING);
    buffer_compressed(out, token_row(need->number));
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
    write_fixup_kind(out, FIXUP_CHECK_BODY, module);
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
    write_fixup_kind(out, KINDS[need->kind].fixup, module_of_method(names, method));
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

void fixup_write(const struct target *target, struct names *names, struct layouts *layouts,
                 const struct need *need, struct buffer *out)
{
    enum fixup kind = KINDS[need->kind].fixup;
    if (need->context)
        write_lookup(names, need, out);
    if (need->kind == NEED_ROUTINE) {
        buffer_u8(out, kind);
        buffer_compressed(out, HELPERS[need->number]);
    } else if (need->kind == NEED_INSTRUCTIONS) {
        buffer_u8(out, kind);
        buffer_compressed(out, 1);                     /* one extension */
        buffer_compressed(out, need->number << 1 | 1); /* which must be there */
    } else if (need->kind == NEED_STRING) {
        write_string(names, need, out);
    } else if (kind == FIXUP_CHECK_BODY) {
        write_body_check(names, need, out);
    } else if (need_method(need)) {
        write_method_need(names, need, out);
    } else if (need->field) {
        write_fixup_kind(out, kind, module_of_field(names, need->field));
        if (need->kind == NEED_SAME_OFFSET)
            buffer_compressed(out, fixup_checked_offset(need->field, need->number));
        write_field(names, out, need->field);
    } else {
        buffer_u8(out, kind + need->number);
        write_type(names, out, need->type, 0);
        if (need->kind == NEED_SAME_LAYOUT)
            fixup_write_layout(target, layouts, need->type, out);
    }
}
