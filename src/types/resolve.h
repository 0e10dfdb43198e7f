/* From the tokens and signatures of one file to the type system's objects. Types come back whether
 * or not they are defined anywhere, and so do methods; ask type_token or method_token. Each token
 * is decoded once. The rules of types/types.h hold here too. */
#pragma once

#include "types/members.h"

/* An AssemblyRef. */
const struct assembly *resolve_assembly(const struct assembly *scope, uint32_t token);
/* A TypeDef, TypeRef or TypeSpec. The result is plain. */
const struct type *resolve_type(const struct assembly *scope, uint32_t token,
                                const struct generic_context *context);
/* A MethodDef, MemberRef or MethodSpec. A MemberRef is also looked for in base types. */
const struct method *resolve_method(const struct assembly *scope, uint32_t token,
                                    const struct generic_context *context);
/* Its two steps, of which the second has to search the owner's definition. */
const struct method *resolve_method_as_named(const struct assembly *scope, uint32_t token);
const struct method *method_or_inherited(const struct method *method);
/* A Field or MemberRef. NULL unless the field is defined. */
const struct field *resolve_field(const struct assembly *scope, uint32_t token,
                                  const struct generic_context *context);
/* Whether a token, such as ldtoken's, names a field. */
bool resolve_is_field(const struct assembly *scope, uint32_t token);

/* The StandAloneSig of a calli, with its modifiers. */
const struct signature *resolve_signature(const struct assembly *scope, uint32_t token,
                                          const struct generic_context *context);
/* The StandAloneSig of a body's locals, or 0 for none. Modifiers and TYPE_PINNED are kept. */
const struct type_list *resolve_locals(const struct assembly *scope, uint32_t token,
                                       const struct generic_context *context);
bool type_is_pinned(const struct type *local);

/* The TypeDef, or else the ExportedType, of this name; or 0. `enclosing` is a TypeDef or 0. */
uint32_t scope_find_type(const struct assembly *scope, uint32_t enclosing, const char *namespace,
                         const char *name);

/* A scope for the tokens of a file that takes no part in binding: a profile, or a second build of
 * an assembly. What it defines goes by name, as if in the assembly of the file's name. */
const struct assembly *scope_open(struct type_system *system, const struct metadata *file);
/* Lets a ModuleRef stand for an assembly, as in the manifest of a ReadyToRun image. */
void scope_bind_module(const struct assembly *scope, uint32_t module_ref,
                       const struct assembly *assembly);
void scope_close(const struct assembly *scope);
DEFINE_AUTO_PTR(scope_close, const struct assembly)
