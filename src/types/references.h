/* The files that `--reference` names, as candidates by simple name. Several builds of one assembly
 * may be among them: a caller that knows which it wants examines each and binds it.
 *
 * A file that is named by itself is opened at once. One that a folder or wildcard brings in is
 * taken to be named after its assembly, and is opened only when that name is asked for.
 * Not for several threads at once, except as a type system's loader. */
#pragma once

#include "base/vec.h"
#include "types/types.h"

struct references;

struct candidates {
    const struct metadata *const *items; /* in the order added; valid until the next addition */
    size_t count;
};

struct references *references_new(void);
/* Closes the files, so free their type system first. */
void references_free(struct references *references);
DEFINE_AUTO_PTR(references_free, struct references)

/* A file, a folder (its .dll, .exe and Webcil files), a wildcard, or a single-file app. Fails if it
 * names nothing, or is one file that is no assembly. */
MUST_USE npgo_error *references_add(struct references *references, const char *pattern);
MUST_USE npgo_error *references_add_all(struct references *references, const char *const *patterns,
                                        size_t count);
/* Opens one more file, which is kept alive with the rest but is not a candidate. */
MUST_USE npgo_error *references_open(struct references *references, const char *path,
                                     const struct metadata **file);
/* Refuses an output that is one of the files. */
MUST_USE npgo_error *references_spare(const struct references *references, const char *output);

/* The assemblies of this name, ignoring case. */
struct candidates references_named(struct references *references, const char *name);
/* For going through them all: the names, in the order added, count from 1. NULL after the last. */
const char *references_name_at(const struct references *references, uint32_t number);

/* An assembly_loader over a `struct references`: the first candidate. */
const struct metadata *references_load(void *references, const char *name);
