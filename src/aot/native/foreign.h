/* The border with C, in both directions.
 *
 * Compiled code follows the System V convention on every target, so on Linux and macOS the border
 * costs nothing. For Windows each crossing is translated. */
#pragma once

#include "aot/lower/crossing.h"
#include "aot/native/program.h"

enum { MOST_C_PARAMETERS = 3 };

/* A function of the C library. */
struct c_function {
    const char *name;
    uint8_t result, parameters[MOST_C_PARAMETERS]; /* enum ir_type; the list ends at IR_VOID */
    const char *windows_name;                      /* if it differs */
};

/* ---- foreign.c */

/* ir_call, for a callee that follows the target's C convention. */
ir_value foreign_call(struct worker *worker, const struct ir_call *call);
ir_value call_c(struct worker *worker, const struct c_function *function, ir_value *arguments);
/* What compiled code can call in its own convention. */
struct atom *c_function_atom(struct worker *worker, const struct c_function *function);
/* These three pop the arguments and push the result. The first calls the C function that takes
 * just what the method does. */
void call_in_place_of(struct worker *worker, const struct method *method, const char *name);
void call_import(struct worker *worker, const struct method *method);
/* False if the calli is a managed one. */
bool call_unmanaged_pointer(struct worker *worker);
/* Why a DllImport cannot be linked to, or NULL. */
const char *import_problem(struct worker *worker, const struct method *method);

/* ---- entries.c */

/* What C calls to run a static method. It is the method's own atom where that will do. */
struct atom *entry_atom(struct worker *worker, const struct method *method);
/* C's `main`. */
struct atom *main_atom(struct worker *worker, const struct method *method);

/* ---- windows.c */

ir_value windows_call(struct worker *worker, const struct ir_call *call);
/* Takes calls from Windows and passes them to `adapter`, whose function is made by the two below.
 */
struct atom *windows_entry_atom(struct worker *worker, struct atom *adapter);
/* Begins the function, and pushes the parameters that `signature` describes. */
void windows_receive(struct worker *worker, const struct ir_signature *signature);
/* Returns the top of the stack. */
void windows_return(struct worker *worker, struct ir_parameter result);
