/* Picks the file for each assembly that a trace names: from the references; else the traced path;
 * else an installed runtime. Among several, the trace decides, by its PDB id and by how many of its
 * method names stand at their tokens.
 *
 * A type system has one file a name. Where a store holds several builds of an assembly, all are
 * resolved against the one file that fits best. */
#pragma once

#include "model/model.h"
#include "types/references.h"

/* How far a build's tokens can be taken at their word, until a name contradicts one. */
enum build_match {
    BUILD_MISSING,
    BUILD_OTHER,    /* its PDB id is not the file's */
    BUILD_UNPROVEN, /* it has no PDB id */
    BUILD_SAME,     /* by its PDB id, or since the traced file has not changed since */
};

struct located_build {
    const struct metadata *file;
    enum build_match match;
    text_id traced_path;
};

/* It owns the files, so it must outlive the type system that it serves as a loader. */
struct locator {
    struct references *references;
    bool is_automatic;
    string_vec neighbourhoods; /* the folders of the files that were picked */
};

MUST_USE npgo_error *locator_open(const char *const *references, size_t count, bool is_automatic,
                                  struct locator **locator);
/* Takes a `struct locator`. */
void locator_free(void *context);
DEFINE_AUTO_PTR(locator_free, struct locator)

/* Fills `builds`, by the model's assembly id, for each that `wanted` marks. Fails if two
 * references fit equally well. */
MUST_USE npgo_error *locator_find_builds(struct locator *locator, const struct model *model,
                                         const bool *wanted, struct located_build *builds);

/* An assembly_loader, for what signatures mention though the run never loaded it. */
const struct metadata *locator_load(void *context, const char *name);
