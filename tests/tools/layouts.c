/* layouts RID MAJOR FOLDER...: reads the names of types, as tests/workloads/layouts prints them,
 * and prints our layout of each in that program's words. */
#include "aot/target/convention.h"
#include "aot/target/target.h"
#include "types/references.h"
#include "types/resolve.h"

#include <stdio.h>

enum { MOST_ARGUMENTS = 32, LARGEST_PROBED = 4 * IR_VECTOR_SIZE };

/* "ASSEMBLY ROW COUNT", then as many arguments. */
static const struct type *read_type(struct type_system *system)
{
    char name[256];
    unsigned row, count;
    if (scanf("%255s %u %u", name, &row, &count) != 3 || count > MOST_ARGUMENTS)
        return NULL;
    const struct type *arguments[MOST_ARGUMENTS];
    for (unsigned i = 0; i < count; i++)
        arguments[i] = read_type(system);
    const struct type *type =
        resolve_type(assembly_named(system, name), token_of(TABLE_TYPE_DEF, row), NULL);
    return type_instance(type, type_list_of(system, arguments, count));
}

static void print_layout(const struct target *target, struct layouts *layouts,
                         const struct type *type, const struct layout *layout)
{
    printf("fields");
    struct token_range fields = metadata_fields_of(type_metadata(type), type_token(type));
    for (uint32_t token = fields.first; token < fields.end; token++) {
        const struct field *field = field_at(type, token);
        if (!(field->flags & (FIELD_ATTR_LITERAL | FIELD_ATTR_HAS_RVA)))
            printf(" %u", layout_offset(layout, field));
    }
    if (!type_is_value(type))
        return;
    printf("; size %u; references", layout->size);
    for (uint32_t at = 0; layout->words && at < layout->size; at += WORD_SIZE) {
        if (layout->words[at / WORD_SIZE] == WORD_REFERENCE)
            printf(" %u", at);
    }
    if (layout->size > LARGEST_PROBED || (type->traits & HAS_CANON))
        return;
    printf("; registers ");
    struct ir_layout passed = {layout->size};
    target->convention->classify(target->runtime, layouts, type, &passed);
    if (passed.passing == IR_BY_REFERENCE)
        printf("by reference");
    for (unsigned i = 0; i < ir_part_count(&passed); i++)
        putchar(ir_is_float(passed.parts[i]) ? 'f' : 'i');
}

int main(int count, char **words)
{
    AUTO_PTR(references_free) struct references *references = references_new();
    const struct target *target =
        count > 2 ? target_find(words[1], strtoul(words[2], NULL, 10)) : NULL;
    if (!target || references_add_all(references, (const char *const *)words + 3, count - 3))
        return EXIT_FAILURE;
    AUTO_PTR(type_system_free)
    struct type_system *system = type_system_new(references_load, references);
    AUTO_PTR(layouts_free) struct layouts *layouts = target_layouts_new(target);
    for (const struct type *type; (type = type_canonical(read_type(system))); putchar('\n')) {
        const struct layout *layout = layout_of(layouts, type);
        if (layout->problem)
            printf("%s", layout->problem);
        else
            print_layout(target, layouts, type, layout);
    }
    return EXIT_SUCCESS;
}
