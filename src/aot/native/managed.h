/* Everything that takes a heap, type descriptors or exception dispatch. Without the runtime
 * library, each of these refuses or does nothing. */
#pragma once

#include "aot/native/program.h"

/* Meets a need that target.c does not know. NULL after `refuse`. */
struct atom *managed_need(struct worker *worker, const struct need *need);
/* Called once the code of `worker->atom` is final. */
void managed_describe_code(struct worker *worker, const struct code *code);
/* Called whenever all that is marked has been built. It may mark more. */
void managed_mark(struct program *program);
/* The address of this thread's copy of a static field. */
ir_value managed_thread_static(struct worker *worker, const struct field *field);
/* The string[] for Main. */
ir_value managed_arguments(struct worker *worker, ir_value count, ir_value words);
