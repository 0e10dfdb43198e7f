/* Throwing. The first pass looks for a handler and runs filters; the second runs each finally on
 * the way there, then the handler. Both step through frames by the tables of the compiled object.
 *
 * These start at the thread's innermost anchor, which a gate or a signal handler has made. An
 * exception that would leave managed code for C is printed, and aborts the program. */
#pragma once

#include "runtime/support.h"

/* Null becomes a NullReferenceException. */
_Noreturn void exception_throw(struct native_object *exception);
/* From a catch handler. */
_Noreturn void exception_rethrow(void);
_Noreturn void exception_raise(enum native_fault fault);
_Noreturn void exception_raise_cast(const struct native_type *from, const struct native_type *to);
