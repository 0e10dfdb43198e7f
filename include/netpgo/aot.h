/* The compiler: makes a copy of an app in which a profile's methods are native code. */
#ifndef NETPGO_AOT_H
#define NETPGO_AOT_H

#include <netpgo/error.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero what you do not set. At least one profile, or `all`, is needed. */
struct npgo_aot_options {
    const char *const *profiles; /* .mibc files */
    size_t profile_count;
    bool all;        /* every method of the app's IL-only assemblies */
    bool no_sidecar; /* leave the instantiations of other assemblies' generics to the JIT */
    unsigned jobs;   /* 0 for the cores, at most 24 */
    /* Folders of shared frameworks, in place of those that the app's runtimeconfig.json selects. */
    const char *const *frameworks;
    size_t framework_count;
    /* A runtime identifier, for an app that was published without one; NULL for this machine's. */
    const char *target;
    /* Keeps the code of each method whose name holds this text, for npgo_aot_listing. */
    const char *disassemble;
    const struct npgo_log *log;
    bool in_place;     /* change the app itself, and write no copy */
    bool list_passes;  /* that listing also has the IR after each pass */
    bool no_run_ahead; /* start no thread that prepares the profile's methods early */
    unsigned nearby;   /* also compile what is up to this many calls from the profile's methods */
};

enum npgo_sidecar {
    NPGO_SIDECAR_NONE,
    NPGO_SIDECAR_IN_APP, /* in the image of the app's entry assembly */
    NPGO_SIDECAR_HOOK,   /* an assembly of its own, loaded as a startup hook */
};

struct npgo_aot_image {
    const char *name; /* of the assembly */
    size_t method_count;
    uint64_t code_size, file_size;
    bool was_signed; /* by Authenticode, which cannot cover the changed file */
};

struct npgo_aot_reason {
    const char *text;
    size_t method_count;
};

struct npgo_aot_summary {
    const struct npgo_aot_image *images; /* the most code first */
    size_t image_count;
    const struct npgo_aot_reason *reasons; /* for leaving methods to the JIT, the commonest first */
    size_t reason_count;
    size_t compiled_count, declined_count;
    enum npgo_sidecar sidecar;
    size_t sidecar_method_count;
    double mark_seconds, compile_seconds, write_seconds;
    const char *target; /* a runtime identifier */
    unsigned dotnet_major;
    bool was_portable; /* the app ran on any platform, and the copy does not */
    /* Assemblies that got no code, but a stamp by which other assemblies' code knows their build.
     */
    const struct npgo_aot_image *stamped;
    size_t stamped_count;
    const char *app_folder;
    const char *signed_single_file; /* the program, if packing it again removed its signature */
    bool without_tiering; /* it is off for the app, so all the code is optimised to stay */
};

/* The outcome of one compilation. All that it returns lives as long as it does. */
typedef struct npgo_aot npgo_aot;

/* Writes the folder `output`, which must be absent, empty or an earlier output; NULL for
 * `in_place`. `app` is a folder, or the app's .dll or single file in one. `result` may be NULL. */
npgo_error *npgo_aot_compile(const char *app, const char *output,
                             const struct npgo_aot_options *options, npgo_aot **result);
void npgo_aot_free(npgo_aot *result);
/* Undoes a compilation in place. A file that has been updated since stays, with a warning. */
npgo_error *npgo_aot_restore(const char *app, const struct npgo_log *log);

const struct npgo_aot_summary *npgo_aot_summary(const npgo_aot *result);
/* Writes a line for each method, with tabs between: its image, the size of its code or "-", its
 * name, and why it was left to the JIT if it was. */
npgo_error *npgo_aot_write_map(const npgo_aot *result, const char *path);
/* For each method whose name holds `text`, the chain that pulled it in; "" if there is none. */
const char *npgo_aot_why(npgo_aot *result, const char *text);
const char *npgo_aot_listing(npgo_aot *result);

struct npgo_sidecar_check {
    size_t method_count, applying_count;
    const struct npgo_aot_reason *changes; /* that send the rest to the JIT, the costliest first */
    size_t change_count;
};

/* Holds the side-car of an output folder against the assemblies that are in it now, and against
 * these frameworks or else the installed ones. Fails if the folder has no side-car. */
npgo_error *npgo_sidecar_check(const char *folder, const char *const *frameworks,
                               size_t framework_count, struct npgo_sidecar_check **check);
void npgo_sidecar_check_free(struct npgo_sidecar_check *check);

#ifdef __cplusplus
}
#endif
#endif
