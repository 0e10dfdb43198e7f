#include "aot/r2r/encoded.h"

#include "aot/r2r/abi.h"
#include "aot/r2r/encoding.h"
#include "aot/r2r/gc_info.h"

enum {
    CLAUSE_SAME_TRY = 0x10,
    STACK_EMPTY = 2, /* the mark of a statement's start */
    IL_BIAS = 3,
    IL_PROLOG = -2,
};

static struct bytes copy_of(struct arena *arena, struct bytes bytes)
{
    return (struct bytes){bytes.size ? arena_copy(arena, bytes.data, bytes.size) : NULL,
                          bytes.size};
}

/* Moves the contents of `scratch` into the arena. */
static struct bytes keep(struct arena *arena, struct buffer *scratch)
{
    struct bytes kept = copy_of(arena, buffer_bytes(scratch));
    scratch->size = 0;
    return kept;
}

static void put_unwind(const struct processor *processor, const struct code *code,
                       struct encoded_part *parts, struct buffer *out)
{
    for (size_t i = 0; i < code->parts.count; i++) {
        const struct code_part *part = &code->parts.items[i];
        parts[i] = (struct encoded_part){part->begin, part->end, out->size,
                                         .is_filter = part->kind == IR_FILTER};
        processor->write_unwind(part, &code->returns, true, out);
        parts[i].personality = out->size;
        buffer_u32(out, 0);
        if (!i)
            gc_info_write(processor, code, out);
        buffer_align(out, sizeof(uint32_t));
    }
}

static void put_clauses(const struct code *code, struct buffer *out)
{
    static const uint32_t FLAGS[] = {[IR_CATCH_CLAUSE] = 0,
                                     [IR_FILTER_CLAUSE] = 1,
                                     [IR_FINALLY_CLAUSE] = 2,
                                     [IR_FAULT_CLAUSE] = 4};
    VEC_EACH (clause, &code->clauses) {
        buffer_u32(out, FLAGS[clause->kind] | (clause->same_try ? CLAUSE_SAME_TRY : 0));
        buffer_u32(out, clause->protected.begin);
        buffer_u32(out, clause->protected.end);
        buffer_u32(out, clause->handler.begin);
        buffer_u32(out, clause->handler.end);
        buffer_u32(out, clause->kind == IR_FILTER_CLAUSE ? clause->filter : clause->caught_type);
    }
}

static unsigned nibbles_in(uint32_t number)
{
    return number ? (bits_needed(number) + 2) / 3 : 1;
}

/* The native-to-IL map, as an element of the debug information; it has no variables. */
static void put_lines(const struct code *code, unsigned flag_bits, struct buffer *out)
{
    if (!code->lines.count)
        return;
    uint32_t deltas = 1, il_offsets = 1, previous = 0;
    VEC_EACH (line, &code->lines) {
        deltas |= line->offset - previous;
        il_offsets |= line->il_offset + IL_BIAS;
        previous = line->offset;
    }
    unsigned native_bits = bits_needed(deltas), il_bits = bits_needed(il_offsets);
    bool has_prolog = code->lines.items[0].offset != 0;
    uint32_t count = code->lines.count + has_prolog;
    uint32_t nibbles = nibbles_in(count) + nibbles_in(native_bits - 1) + nibbles_in(il_bits - 1);
    native_unsigned(out, 0); /* it is here, not shared with an earlier element */
    struct bit_writer bits = {out};
    bits_nibbles(&bits, (nibbles + 1) / 2 + (count * (flag_bits + native_bits + il_bits) + 7) / 8);
    bits_nibbles(&bits, 0);
    bits.free = 0;
    bits_nibbles(&bits, count);
    bits_nibbles(&bits, native_bits - 1);
    bits_nibbles(&bits, il_bits - 1);
    bits.free = 0;
    previous = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct code_line line =
            i < has_prolog ? (struct code_line){0, IL_PROLOG} : code->lines.items[i - has_prolog];
        bits_put(&bits, STACK_EMPTY, flag_bits);
        bits_put(&bits, line.offset - previous, native_bits);
        bits_put(&bits, line.il_offset + IL_BIAS, il_bits);
        previous = line.offset;
    }
}

/* `use` is NULL for a cell that the code never reads. */
static void put_cell_name(const struct r2r_method_source *source, ir_symbol symbol,
                          const struct code_relocation *use, struct buffer *out)
{
    static const uint8_t HELPERS[IR_FIRST_SYMBOL] = {
        [IR_THROW_OVERFLOW] = HELPER_THROW_OVERFLOW,
        [IR_THROW_RANGE] = HELPER_THROW_RANGE,
        [IR_THROW_DIVIDE_BY_ZERO] = HELPER_THROW_DIVIDE_BY_ZERO,
        [IR_STORE_HEAP_REF] = HELPER_WRITE_BARRIER,
        [IR_STORE_ANY_REF] = HELPER_CHECKED_WRITE_BARRIER,
    };
    if (symbol < IR_FIRST_SYMBOL) {
        struct cell_name name = {.kind = R2R_IMPORT_EAGER, .helper = HELPERS[symbol]};
        buffer_append(out, &name, sizeof name);
        return;
    }
    struct r2r_import import = source->imports[symbol - IR_FIRST_SYMBOL];
    struct cell_name name = {.kind = import.kind, .key_size = import.signature.size};
    size_t count = use ? use->argument_count : 0;
    const struct code_argument *arguments =
        count ? source->code->arguments.items + use->first_argument : NULL;
    while (import.kind == R2R_IMPORT_HELPER && name.objects < MIN_OF(count, 2) &&
           arguments[name.objects].type == IR_REF && arguments[name.objects].index == name.objects)
        name.objects++;
    size_t start = out->size;
    buffer_append(out, &name, sizeof name);
    buffer_append(out, import.signature.data, import.signature.size);
    if (import.kind == R2R_IMPORT_CALL || import.kind == R2R_IMPORT_DISPATCH)
        gc_ref_map_write(source->target->convention, arguments, count, out);
    buffer_patch_u32(out, start + offsetof(struct cell_name, map_size),
                     out->size - start - sizeof name - name.key_size);
}

/* Gives the cell's index among the method's. */
static uint32_t add_cell(struct r2r_methods *methods, struct r2r_method *method,
                         const struct r2r_method_source *source, ir_symbol symbol,
                         const struct code_relocation *use)
{
    uint32_t *known = &methods->cell_of_symbol.items[symbol]; /* the index + 1 */
    if (!*known) {
        struct buffer *names = &methods->scratch;
        size_t start = names->size;
        put_cell_name(source, symbol, use, names);
        buffer_patch_u32(names, start, hash_bytes(names->data + start, names->size - start));
        buffer_align(names, _Alignof(struct cell_name));
        *known = ++method->cell_count;
    }
    return *known - 1;
}

static void list_cells(struct r2r_methods *methods, struct r2r_method *method,
                       const struct r2r_method_source *source)
{
    const struct code *code = source->code;
    methods->cell_of_symbol.count = 0;
    vec_resize(&methods->cell_of_symbol, IR_FIRST_SYMBOL + source->import_count);
    method->uses = ARENA_ARRAY(&methods->arena, struct cell_use, code->relocations.count);
    for (size_t i = 0; i < source->import_count; i++)
        if (source->imports[i].kind >= R2R_IMPORT_GUARD)
            add_cell(methods, method, source, IR_FIRST_SYMBOL + i, NULL);
    VEC_EACH (use, &code->relocations)
        method->uses[method->use_count++] =
            (struct cell_use){use->offset, add_cell(methods, method, source, use->symbol, use)};
    method->cells = (const void *)keep(&methods->arena, &methods->scratch).data;
}

const struct r2r_method *r2r_method_new(struct r2r_methods *methods,
                                        const struct r2r_method_source *source)
{
    const struct code *code = source->code;
    struct arena *arena = &methods->arena;
    struct buffer *scratch = &methods->scratch;
    struct r2r_method *method = ARENA_NEW(arena, struct r2r_method);
    method->row = source->row;
    method->hash = source->hash;
    method->signature = copy_of(arena, source->signature);
    method->code = copy_of(arena, buffer_bytes(&code->bytes));
    method->alignment = MAX_OF(code->alignment, source->target->processor->method_alignment);
    method->part_count = code->parts.count;
    method->parts = ARENA_ARRAY(arena, struct encoded_part, code->parts.count);
    put_unwind(source->target->processor, code, method->parts, scratch);
    method->unwind = keep(arena, scratch);
    put_clauses(code, scratch);
    method->clauses = keep(arena, scratch);
    put_lines(code, source->target->runtime->line_flag_bits, scratch);
    method->lines = keep(arena, scratch);
    list_cells(methods, method, source);
    return method;
}

void r2r_methods_free(struct r2r_methods *methods)
{
    arena_free(&methods->arena);
    buffer_free(&methods->scratch);
    vec_free(&methods->cell_of_symbol);
}
