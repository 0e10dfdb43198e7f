/* The module that an object file gives the runtime: for each method its frames, stack maps and
 * clauses, and the static words that hold references. */
#include "aot/native/heap/heap.h"

/* A native_method and what follows it, without the addresses. */
struct description {
    struct bytes bytes;
    uint32_t clause_count;
    struct atom **caught; /* for each clause; NULL if it is no catch */
};

static struct atom *caught_atom(struct worker *worker, uint32_t token)
{
    const struct method *method = worker->atom->key.method;
    if (!token) /* in a function without IL */
        return type_atom(worker, type_primitive(worker->program->system, ELEMENT_OBJECT));
    struct generic_context context = method_context(method);
    return type_atom(worker, resolve_type(type_assembly(method->owner), token, &context));
}

static void append_clauses(struct worker *worker, const struct code *code, struct buffer *out,
                           struct description *description)
{
    description->clause_count = code->clauses.count;
    description->caught = ARENA_ARRAY(&worker->arena, struct atom *, code->clauses.count);
    VEC_EACH (clause, &code->clauses) {
        struct native_clause made = {NULL,
                                     clause->protected.begin,
                                     clause->protected.end,
                                     clause->handler.begin,
                                     .kind = NATIVE_CLEANUP,
                                     .same_try = clause->same_try};
        if (clause->kind == IR_FILTER_CLAUSE) {
            made.kind = NATIVE_FILTER;
            made.filter = clause->filter;
        } else if (clause->kind == IR_CATCH_CLAUSE) {
            made.kind = NATIVE_CATCH;
            struct atom *caught = caught_atom(worker, clause->caught_type);
            description->caught[clause - code->clauses.items] = caught;
            add_companion(worker, caught);
        }
        buffer_append(out, &made, sizeof made);
    }
}

/* A body's frame register points at the saved one, just below the return address. */
static void append_part(const struct processor *processor, const struct code *code,
                        const struct code_part *part, struct buffer *out)
{
    struct native_part made = {part->end, .base = processor->stack_pointer};
    for (const struct code_step *step = part->steps; step < part->steps + part->step_count;
         step++) {
        if (step->kind == CODE_PUSH)
            made.saved[made.saved_count++] = step->operand;
        if (step->kind != CODE_SET_FRAME)
            made.return_offset += step->kind == CODE_PUSH ? IR_WORD : step->operand;
    }
    if (part->kind == IR_BODY && code->has_frame_register) {
        made.base = processor->frame_pointer;
        made.return_offset = IR_WORD;
    }
    buffer_append(out, &made, sizeof made);
}

/* Merges the changes of the registers with the edges of the interruptible ranges. */
static uint32_t append_states(const struct code *code, struct buffer *out)
{
    struct native_state state = {0}, written = {0};
    size_t change = 0, edge = 0, edges = 2 * code->interruptible.count;
    uint32_t count = 0;
    for (uint32_t next = 0; next != UINT32_MAX;) {
        state.offset = next;
        next = UINT32_MAX;
        for (; change < code->registers.count; change++) {
            const struct code_registers *registers = &code->registers.items[change];
            if (registers->offset > state.offset) {
                next = registers->offset;
                break;
            }
            state.pointers = registers->refs | registers->byrefs;
        }
        for (; edge < edges; edge++) {
            struct code_range range = code->interruptible.items[edge / 2];
            uint32_t offset = edge % 2 ? range.end : range.begin;
            if (offset > state.offset) {
                next = MIN_OF(next, offset);
                break;
            }
        }
        state.stoppable = edge % 2;
        if (state.pointers == written.pointers && state.stoppable == written.stoppable)
            continue;
        buffer_append(out, &state, sizeof state);
        written = state;
        count++;
    }
    return count;
}

void tables_describe(struct worker *worker, const struct code *code)
{
    struct description *description = ARENA_NEW(&worker->arena, struct description);
    struct native_method made = {NULL,
                                 code->bytes.size,
                                 worker->atom->key.kind->is_entry,
                                 code->clauses.count,
                                 code->parts.count,
                                 .root_count = code->roots.count};
    AUTO(buffer_free) struct buffer out = {0};
    buffer_zeros(&out, sizeof made);
    append_clauses(worker, code, &out, description);
    VEC_EACH (part, &code->parts)
        append_part(worker->program->target->processor, code, part, &out);
    made.state_count = append_states(code, &out);
    VEC_EACH (root, &code->roots)
        buffer_u32(&out, (uint32_t)root->offset);
    memcpy(out.data, &made, sizeof made);
    description->bytes = (struct bytes){arena_copy(&worker->arena, out.data, out.size), out.size};
    worker->atom->description = description;
}

static uint32_t append_statics(struct worker *worker)
{
    uint32_t count = 0;
    AUTO_VEC u32_vec offsets = {0};
    VEC_EACH (atom, &worker->program->marked) {
        offsets.count = 0;
        if ((*atom)->key.kind == &STATIC_ATOM)
            find_references(worker->program, (*atom)->key.field->type, 0, &offsets);
        VEC_EACH (offset, &offsets)
            append_reference(worker, RELOCATION_ADDRESS, *atom, (int32_t)*offset);
        count += offsets.count;
    }
    return count;
}

static void append_method(struct worker *worker, struct atom *atom)
{
    const struct description *description = atom->description;
    size_t start = worker->bytes.size;
    refer_at(worker, start + offsetof(struct native_method, code), atom, 0);
    for (uint32_t i = 0; i < description->clause_count; i++)
        if (description->caught[i])
            refer_at(worker,
                     start + sizeof(struct native_method) + i * sizeof(struct native_clause),
                     description->caught[i], 0);
    buffer_append(&worker->bytes, description->bytes.data, description->bytes.size);
    buffer_align(&worker->bytes, IR_WORD);
}

/* The list of their addresses, then the methods. */
static uint32_t append_methods(struct worker *worker)
{
    uint32_t count = 0;
    VEC_EACH (atom, &worker->program->marked)
        count += (*atom)->description != NULL;
    size_t entry = worker->bytes.size;
    buffer_zeros(&worker->bytes, count * IR_WORD);
    VEC_EACH (atom, &worker->program->marked) {
        if (!(*atom)->description)
            continue;
        refer_at(worker, entry, worker->atom, worker->bytes.size);
        entry += IR_WORD;
        append_method(worker, *atom);
    }
    return count;
}

static void fill_module(struct worker *worker, struct atom *atom)
{
    struct program *program = worker->program;
    const struct type *string = type_primitive(program->system, ELEMENT_STRING);
    const struct type *exception = core_type(program, "System", "Exception");
    struct native_module made = {NATIVE_FORMAT_VERSION,
                                 field_offset(program, exception, "_message")};
    buffer_zeros(&worker->bytes, sizeof made);
    refer_at(worker, offsetof(struct native_module, string_type), type_atom(worker, string), 0);
    refer_at(worker, offsetof(struct native_module, exception_type), type_atom(worker, exception),
             0);
    for (enum native_fault fault = 0; fault < NATIVE_FAULT_COUNT; fault++)
        refer_at(worker, offsetof(struct native_module, new_fault) + fault * IR_WORD,
                 fault_factory_atom(worker, fault), 0);
    if (final_description(program, string)) {
        refer_at(worker, offsetof(struct native_module, statics), atom, worker->bytes.size);
        made.static_count = append_statics(worker);
        refer_at(worker, offsetof(struct native_module, methods), atom, worker->bytes.size);
        made.method_count = append_methods(worker);
    }
    memcpy(worker->bytes.data, &made, sizeof made);
    atom_set(worker, SECTION_DATA, IR_WORD);
}

const struct atom_kind MODULE_ATOM = {.fill = fill_module, .label = "tables for the runtime"};
