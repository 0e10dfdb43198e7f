/* Where the bytes of a native object come from. A stub or literal counts towards the type of the
 * method that first needed it, so that every table but that of the generics has the same total. */
#include "aot/native/exports.h"
#include "types/spell.h"

#include <inttypes.h>

struct total {
    const char *name;
    uint64_t size, count;
};

struct totals {
    struct interner names;
    VEC(struct total) list;
};

static void add(struct totals *totals, const char *name, uint32_t size)
{
    uint32_t id = interner_add_string(&totals->names, name);
    if (id > totals->list.count)
        vec_push(&totals->list, {interner_string(&totals->names, id)});
    totals->list.items[id - 1].size += size;
    totals->list.items[id - 1].count++;
}

static int largest_first(const void *left, const void *right)
{
    const struct total *a = left, *b = right;
    return a->size != b->size ? ORDER_OF(b->size, a->size) : strcmp(a->name, b->name);
}

static void print_and_free(struct totals *totals, const char *heading, struct buffer *out)
{
    vec_sort(&totals->list, largest_first);
    buffer_format(out, "%sbytes\tsymbols\t%s\n", out->size ? "\n" : "", heading);
    VEC_EACH (total, &totals->list)
        buffer_format(out, "%" PRIu64 "\t%" PRIu64 "\t%s\n", total->size, total->count,
                      total->name);
    vec_free(&totals->list);
    interner_free(&totals->names);
}

static const struct type *owner_of(const struct program *program, const struct atom *atom)
{
    if (atom->key.field)
        return atom->key.field->owner;
    return atom->position ? program->graph.nodes.items[atom->position - 1].method->owner : NULL;
}

void map_write(const struct program *program, struct buffer *out)
{
    struct totals assemblies = {0}, types = {0}, generics = {0}, symbols = {0};
    VEC_EACH (each, &program->marked) {
        const struct atom *atom = *each;
        const struct type *owner = owner_of(program, atom);
        const struct method *method = atom->key.method;
        uint32_t size = atom->symbol.size;
        if (atom->symbol.section == SECTION_IMPORTED)
            continue;
        AUTO_FREE char *type = owner ? type_text(owner) : str_copy("-");
        add(&assemblies, owner ? assembly_name(type_assembly(owner)) : "-", size);
        add(&types, type, size);
        add(&symbols, atom->symbol.name, size);
        if (atom->key.kind == &METHOD_ATOM && method != method->definition) {
            AUTO_FREE char *definition = method_text(method->definition);
            add(&generics, definition, size);
        }
    }
    print_and_free(&assemblies, "assembly", out);
    print_and_free(&types, "type", out);
    print_and_free(&generics, "generic method, over its instantiations", out);
    print_and_free(&symbols, "symbol", out);
}
