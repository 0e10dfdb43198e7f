#include "aot/codegen/assembler.h"

void asm_begin(struct assembler *as, struct code *code, uint32_t label_count)
{
    as->code = code;
    as->labels.count = as->uses.count = as->data.count = 0;
    vec_resize(&as->labels, label_count);
}

void asm_free(struct assembler *as)
{
    vec_free(&as->labels);
    vec_free(&as->uses);
    vec_free(&as->data);
}

uint32_t asm_label(struct assembler *as)
{
    vec_push(&as->labels, 0);
    return as->labels.count - 1;
}

void asm_place(struct assembler *as, uint32_t label)
{
    as->labels.items[label] = asm_offset(as);
}

uint32_t asm_final_offset(const struct assembler *as, uint32_t offset)
{
    const struct label_use *last = as->uses.items; /* that ends by `offset` */
    if (!as->uses.count || last->end > offset)
        return offset;
    for (size_t left = as->uses.count; left > 1; left -= left / 2)
        last += last[left / 2].end <= offset ? left / 2 : 0;
    return offset - last->saved;
}
