/* Everything that takes a heap, type descriptors or exception dispatch; heap/ does the work.
 * Without the runtime library, each of these refuses or does nothing. */
#pragma once

#include "aot/native/program.h"

/* Meets a need that target.c does not know. NULL after `refuse`. */
struct atom *managed_need(struct worker *worker, const struct need *need);
/* Called before the code of `worker->atom` is generated, and once it is final. */
void managed_prepare_code(struct worker *worker);
void managed_describe_code(struct worker *worker, const struct code *code);
/* Called whenever all that is marked has been built. It may mark more. */
void managed_mark(struct program *program);
void managed_free(struct program *program);

/* Inside lowering. The first says whether it took the call over. */
bool managed_expand_call(struct worker *worker, const struct method *method);
/* The start and the end of a function that C calls. */
void managed_enter(struct worker *worker);
void managed_leave(struct worker *worker);
/* Around a call to C, during which other threads may collect. The second takes 0 too. */
ir_value managed_begin_call(struct worker *worker);
void managed_end_call(struct worker *worker, ir_value anchor);
/* The address of this thread's copy of a static field. */
ir_value managed_thread_static(struct worker *worker, const struct field *field);
/* The string[] for Main. */
ir_value managed_arguments(struct worker *worker, ir_value count, ir_value words);

/* With the runtime library only. */
struct atom *managed_throw(struct worker *worker, enum ir_helper helper);
bool managed_lower_instruction(struct worker *worker);
