/* The reverse of resolving: gives types and methods tokens in metadata under construction, as
 * references by name to the assemblies that define them. Each gets its row once. Set `builder` and
 * zero the rest. */
#pragma once

#include "metadata/builder.h"
#include "types/members.h"

struct emitter {
    struct metadata_builder *builder;
    u32_vec assemblies, types, methods, fields, signatures; /* by id: a token or blob, or 0 */
    struct buffer scratch;
    /* If set, adds the row that stands for an assembly, in place of an AssemblyRef by name. */
    uint32_t (*add_scope)(void *context, const struct assembly *assembly);
    void *scope_context;
};

void emitter_free(struct emitter *emitter);

/* A TypeRef or TypeSpec. __Canon is placed in CANON_LIBRARY. */
uint32_t emit_type(struct emitter *emitter, const struct type *type);
/* A MemberRef, or a MethodSpec around one. */
uint32_t emit_method(struct emitter *emitter, const struct method *method);
/* A StandAloneSig. */
uint32_t emit_locals(struct emitter *emitter, const struct type_list *locals);
/* A MemberRef. */
uint32_t emit_field(struct emitter *emitter, const struct field *field);
