/* Compiles the exports of a .NET assembly, and all that they use, into an object file for a C
 * program. */
#ifndef NETPGO_NATIVE_H
#define NETPGO_NATIVE_H

#include <netpgo/error.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Zero what you do not set. */
struct npgo_native_options {
    const char *target; /* "linux-x64", which NULL means too, "win-x64" or "osx-x64" */
    /* Files, folders or wildcards, for assemblies that are not beside the input. */
    const char *const *references;
    size_t reference_count;
    const char *framework; /* the folder of Microsoft.NETCore.App 10, if not the installed one */
    /* A text file with a static method on each line, and after `=` its name in C. */
    const char *roots;
    /* .mibc files. Their methods go first, in order of first use, and the rest go apart. */
    const char *const *profiles;
    size_t profile_count;
    const char *header; /* where to write the C declarations of the exports */
    const char *map;    /* where to write the sizes by assembly, type and generic definition */
    unsigned jobs;      /* 0 for the cores, at most 24 */
    /* The code may allocate and throw, and is to be linked with libnetpgo-runtime.a. */
    bool runtime;
    const struct npgo_log *log;
};

struct npgo_native_summary {
    size_t export_count, method_count;
    uint64_t code_size, data_size, file_size;
    const char *const *imports; /* the C functions that the linker must find */
    size_t import_count;
    double open_seconds, compile_seconds, write_seconds; /* marking is part of compiling */
};

/* The outcome of one compilation. All that it returns lives as long as it does. */
typedef struct npgo_native npgo_native;

/* Code that cannot be compiled is an error that shows its chain from an export, and nothing is
 * written then. `result` may be NULL. */
npgo_error *npgo_native_compile(const char *assembly, const char *output,
                                const struct npgo_native_options *options, npgo_native **result);
void npgo_native_free(npgo_native *native);

const struct npgo_native_summary *npgo_native_summary(const npgo_native *native);
/* For each method whose name holds `text`, the chain that pulled it in; "" if there is none. */
const char *npgo_native_why(npgo_native *native, const char *text);

#ifdef __cplusplus
}
#endif
#endif
