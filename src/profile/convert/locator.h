/* Picks the file for each build of an assembly that a trace has: from the references; else the
 * traced path; else an installed runtime. Among several, the trace decides, by its PDB id and by
 * how many of its method names stand at their tokens. For a module that the trace never names,
 * those method names decide alone. */
#pragma once

#include "profile/convert/traced_builds.h"
#include "types/references.h"

/* More names than would match their tokens by chance in another assembly or build. */
enum { MANY_NAMES = 8 };

/* How far a build's tokens are trusted, until a name contradicts one. */
enum build_match {
    BUILD_MISSING,
    BUILD_OTHER,    /* its PDB id is not the file's */
    BUILD_UNPROVEN, /* it has no PDB id */
    BUILD_OFFERED,  /* nor has this, but the user gave the file for it, or names led to the file */
    BUILD_SAME,     /* by its PDB id, or since the traced file has not changed since */
};

struct located_build {
    const struct metadata *file;
    enum build_match match;
    text_id traced_path;
    /* Modules of one name that have no PDB id count as one build, though they may not be. */
    bool in_several_runs, twice_in_a_run;
    bool has_other_files;
};

typedef VEC(const struct metadata *) file_vec;

/* It owns the files, so it must outlive the type system that it serves as a loader. */
struct locator {
    struct references *references;
    bool is_automatic;
    string_vec neighbourhoods; /* the folders of the files that were picked */
    string_vec installed;
    bool knows_installed;
    struct references *nearby[2]; /* all that is in those folders: for CoreCLR, and for Mono */
    file_vec other_files;         /* of builds that count as one: those that were not picked */
    struct interner opened_paths;
    file_vec opened; /* by id in `opened_paths`, less one */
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

/* Between locator.c and locator_unnamed.c. */

const string_vec *locator_installed(struct locator *locator);
/* NULL unless exactly one assembly has the module's methods. */
const struct metadata *locator_find_unnamed(struct locator *locator, const struct model *model,
                                            const struct traced_build *build);
