/* How an image's signatures name types and members. What the image's own assembly defines goes by
 * its row. Anything else goes by name, through a reference in the image's manifest metadata, since
 * rows change from one build of an assembly to the next. */
#pragma once

#include "aot/r2r/abi.h"
#include "types/emit.h"

#define MANIFEST_NAME "netpgo"
/* Before a module's number, makes the name of a reference to it. */
#define MODULE_PREFIX "#:"

/* The flags that open a method's or a field's signature. */
enum member_flag {
    MEMBER_INSTANTIATING_STUB = 0x02,
    MEMBER_HAS_ARGUMENTS = 0x04,
    MEMBER_BY_SLOT = 0x08,
    MEMBER_BY_REFERENCE = 0x10,
    MEMBER_CONSTRAINED = 0x20,
    MEMBER_HAS_OWNER = 0x40,
    MEMBER_HAS_MODULE = 0x80,
    MEMBER_ASYNC_VARIANT = 0x100, /* the second form of a method that returns a task */
};

/* What ReadyToRun adds to the elements of a type's signature. */
enum { ELEMENT_CANON = 0x3E, ELEMENT_IN_MODULE = 0x3F };

/* A row by which some assembly of the app refers to `assembly`, and the file that holds it. */
typedef uint32_t reference_finder(const void *context, const struct assembly *assembly,
                                  const struct metadata **file);

/* Signatures give a module by number: 0 is the image's own. */
struct names {
    const struct assembly *home;
    uint32_t manifest_module;
    reference_finder *find_reference;
    const void *context;
    struct metadata_builder manifest;
    struct emitter emitter;
    u32_vec modules; /* by assembly id */
    /* For signatures that are read only where every assembly is known to be the build we saw. */
    bool goes_by_rows;
};

void names_open(struct names *names, const struct assembly *home, reference_finder *find_reference,
                const void *context);
void names_close(struct names *names);

/* The module whose row the signature of this member holds. */
uint32_t module_of_method(struct names *names, const struct method *method);
uint32_t module_of_field(struct names *names, const struct field *field);

void write_fixup_kind(struct buffer *out, enum fixup kind, uint32_t module);
/* `module` is the one in which the reader looks up tokens unless told otherwise. */
void write_type(struct names *names, struct buffer *out, const struct type *type, uint32_t module);
/* For a reader in module_of_method, unless `flags` has MEMBER_HAS_MODULE. */
void write_method(struct names *names, struct buffer *out, const struct method *method,
                  unsigned flags, const struct type *constraint);
void write_field(struct names *names, struct buffer *out, const struct field *field);
