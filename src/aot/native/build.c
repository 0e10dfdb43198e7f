/* Building one atom: from its IL or its kind's callbacks to the bytes and relocations of a symbol.
 */
#include "aot/native/managed.h"
#include "types/spell.h"

enum {
    FIRST_ATOM_SYMBOL = 1 << 30, /* far past any need's */
    CODE_ALIGNMENT = 16,
};

const struct atom_kind METHOD_ATOM = {.label = ""};

#define KEEP(worker, vec)                                                                          \
    ((vec)->count ? arena_copy(&(worker)->arena, (vec)->items, (vec)->count * vec_item_size(vec))  \
                  : NULL)

struct atom *refuse(struct worker *worker, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *reason = str_vformat(format, arguments);
    va_end(arguments);
    if (!worker->atom->refusal)
        worker->atom->refusal = arena_string(&worker->arena, reason);
    return NULL;
}

void add_companion(struct worker *worker, struct atom *atom)
{
    vec_push(&worker->companions, atom);
}

void append_reference(struct worker *worker, enum object_relocation_kind kind, struct atom *target,
                      int32_t addend)
{
    vec_push(&worker->relocations, {worker->bytes.size, kind, addend, &target->symbol});
    buffer_zeros(&worker->bytes, kind == RELOCATION_ADDRESS ? IR_WORD : sizeof(uint32_t));
}

void atom_set(struct worker *worker, enum object_section section, uint32_t alignment)
{
    struct object_symbol *symbol = &worker->atom->symbol;
    symbol->section = section;
    symbol->alignment = alignment;
    symbol->size = worker->bytes.size;
    symbol->data = arena_copy(&worker->arena, buffer_string(&worker->bytes), worker->bytes.size);
    symbol->relocations = KEEP(worker, &worker->relocations);
    symbol->relocation_count = worker->relocations.count;
}

ir_symbol atom_symbol(struct worker *worker, struct atom *atom)
{
    vec_push(&worker->symbols, atom);
    return FIRST_ATOM_SYMBOL + worker->symbols.count - 1;
}

ir_value atom_address(struct worker *worker, struct atom *atom)
{
    return ir_symbol_address(function_of(worker), atom_symbol(worker, atom));
}

static struct atom *atom_for(struct worker *worker, ir_symbol symbol)
{
    if (symbol >= FIRST_ATOM_SYMBOL)
        return worker->symbols.items[symbol - FIRST_ATOM_SYMBOL];
    if (symbol >= IR_FIRST_SYMBOL)
        return need_atom(worker, &worker->lowered.needs[symbol - IR_FIRST_SYMBOL]);
    return helper_atom(worker, symbol);
}

static void link_directly(struct worker *worker, const struct code_relocation *relocation)
{
    struct atom *target = atom_for(worker, relocation->symbol);
    bool calls = stubs_of(worker)->link_directly(worker->bytes.data + relocation->offset);
    if (target)
        vec_push(&worker->relocations,
                 {relocation->offset, calls ? RELOCATION_CALL : RELOCATION_RELATIVE, 0,
                  &target->symbol});
}

/* No collector here moves objects or keeps generations. */
static void drop_barriers(struct ir_function *function)
{
    VEC_EACH (instruction, &function->instructions)
        if (instruction->op == IR_STORE || instruction->op == IR_COPY)
            instruction->flags = (instruction->flags & ~IR_IN_HEAP) | IR_NOT_IN_HEAP;
}

static void compile(struct worker *worker, struct atom *atom)
{
    const char *refusal =
        lower_method(worker->lowering, &worker->target, atom->key.method, &worker->lowered);
    const struct code *code = NULL;
    if (!refusal) {
        drop_barriers(worker->lowered.function);
        managed_prepare_code(worker);
        code = generator_compile(worker->generator, worker->lowered.function, NULL, &refusal);
    }
    if (!code) {
        refuse(worker, "%s", refusal);
        return;
    }
    buffer_append(&worker->bytes, code->bytes.data, code->bytes.size);
    VEC_EACH (relocation, &code->relocations)
        link_directly(worker, relocation);
    bool is_cold = atom->key.kind->is_cold;
    atom_set(worker, is_cold ? SECTION_COLD_TEXT : SECTION_TEXT,
             is_cold ? 1 : MAX_OF(code->alignment, CODE_ALIGNMENT));

    struct object_function *function = ARENA_NEW(&worker->arena, struct object_function);
    function->parts = KEEP(worker, &code->parts);
    function->part_count = code->parts.count;
    function->returns = KEEP(worker, &code->returns);
    function->return_count = code->returns.count;
    if (atom->key.kind == &METHOD_ATOM)
        describe_lines(worker, code, function);
    atom->symbol.function = function;
    managed_describe_code(worker, code);
}

static const char *name_of(struct worker *worker, const struct atom *atom)
{
    struct buffer *name = &worker->name;
    if (!atom->key.kind->label)
        return (const char *)atom->text.data;
    name->size = 0;
    buffer_text(name, atom->key.kind->label);
    if (atom->key.method)
        method_spell(name, atom->key.method, SPELL_SHORT);
    else if (atom->key.field)
        field_spell(name, atom->key.field, SPELL_SHORT);
    else if (atom->key.type)
        type_spell(name, atom->key.type, SPELL_SHORT);
    return arena_string(&worker->arena, buffer_string(name));
}

void atom_build(struct worker *worker, struct atom *atom)
{
    const struct atom_kind *kind = atom->key.kind;
    worker->atom = atom;
    worker->symbols.count = worker->companions.count = worker->relocations.count = 0;
    worker->bytes.size = 0;
    if (!atom->symbol.name)
        atom->symbol.name = name_of(worker, atom);
    if (atom->refusal)
        return;
    if (kind->fill)
        kind->fill(worker, atom);
    else if (kind->lower || kind == &METHOD_ATOM)
        compile(worker, atom);
    atom->companions = KEEP(worker, &worker->companions);
    atom->companion_count = worker->companions.count;
}
