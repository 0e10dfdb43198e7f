/* Profiles: the methods that a run used, with its counts and weights. */
#ifndef NETPGO_PROFILE_H
#define NETPGO_PROFILE_H

#include <netpgo/error.h>

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct npgo_profile npgo_profile;

/* Reads a .mibc, bare or zipped. "-" is standard input. No assemblies are needed. */
npgo_error *npgo_profile_open(const char *path, const struct npgo_log *log, npgo_profile **profile);
void npgo_profile_free(npgo_profile *profile);

size_t npgo_profile_method_count(const npgo_profile *profile);

/* Zeroed options, or NULL, write a bare .mibc, which every compiler reads. */
struct npgo_save_options {
    bool compressed; /* the zip form, which Mono cannot read */
    const struct npgo_log *log;
};

/* The same profile gives the same bytes, whatever the file is called, unless it is zipped. */
npgo_error *npgo_profile_save(const npgo_profile *profile, const char *path,
                              const struct npgo_save_options *options);

#ifdef __cplusplus
}
#endif
#endif
