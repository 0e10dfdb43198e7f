/* The roots of a native object, and the reports about it. */
#pragma once

#include "aot/native/program.h"

struct export
{
    const char *name;
    const struct method *method;
    bool is_main;
};

struct exports {
    VEC(struct export) list;
    struct interner names; /* id i + 1 is that of list[i] */
};

/* Finds and marks the methods that UnmanagedCallersOnly gives an EntryPoint, Main, and those that
 * the file `roots` names, unless that is NULL. */
MUST_USE npgo_error *exports_mark(struct exports *exports, struct program *program,
                                  const struct assembly *assembly, const char *roots);
void exports_free(struct exports *exports);

MUST_USE npgo_error *header_write(const struct exports *exports, struct program *program,
                                  const char *title, struct buffer *out);
void map_write(const struct program *program, struct buffer *out);
