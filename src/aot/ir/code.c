#include "aot/ir/code.h"

void code_free(struct code *code)
{
    buffer_free(&code->bytes);
    vec_free(&code->relocations);
    vec_free(&code->arguments);
    vec_free(&code->parts);
    vec_free(&code->clauses);
    vec_free(&code->lines);
    vec_free(&code->returns);
    vec_free(&code->roots);
    vec_free(&code->interruptible);
    vec_free(&code->registers);
}
