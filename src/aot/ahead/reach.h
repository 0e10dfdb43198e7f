/* Which assemblies the runtime may load in order to do some work. The thread that runs ahead must
 * load none, so it waits until the app has loaded them all. An answer may therefore name too many,
 * which costs speed, but never too few.
 *
 * It is worked out from tokens, since a reference loads every facade that forwards it. It holds for
 * these very builds alone. One thread uses a `struct reaches`. */
#pragma once

#include "aot/lower/needs.h"

/* Assemblies are numbered as they are met. */
enum {
    /* Stands for what must never be done ahead: it may run the app's code, or is not understood. */
    REACH_FORBIDDEN = 0,
    REACH_MOST_ASSEMBLIES = 512,
};

struct reach {
    uint64_t words[REACH_MOST_ASSEMBLIES / 64];
};

static inline bool reach_has(const struct reach *reach, uint32_t number)
{
    return reach->words[number / 64] >> number % 64 & 1;
}

static inline void reach_add(struct reach *reach, uint32_t number)
{
    reach->words[number / 64] |= (uint64_t)1 << number % 64;
}

static inline void reach_join(struct reach *reach, const struct reach *more)
{
    for (size_t i = 0; i < COUNT_OF(reach->words); i++)
        reach->words[i] |= more->words[i];
}

struct reaches;

/* The module initializer of `active` has run before the thread starts. */
struct reaches *reaches_new(const struct assembly *active);
void reaches_free(struct reaches *reaches);
/* For each file of the app, before anything is asked. A reference to a later version than there is
 * fails, and so calls the app's resolve handlers. */
void reaches_note_references(struct reaches *reaches, const struct metadata *file);
uint32_t reaches_number(struct reaches *reaches, const struct assembly *assembly);
/* Of the numbers so far, REACH_FORBIDDEN among them. */
uint32_t reaches_count(const struct reaches *reaches);
const struct assembly *reaches_assembly(const struct reaches *reaches, uint32_t number);

/* Each of these adds to `reach`. */

/* Loading the type. */
void reach_type(struct reaches *reaches, struct reach *reach, const struct type *type);
/* Finding the method, and loading the structs that it takes. */
void reach_method(struct reaches *reaches, struct reach *reach, const struct method *method);
/* Filling a cell of our own code before its method runs. */
void reach_need(struct reaches *reaches, struct reach *reach, const struct need *need);
/* Preparing a canonical method from an image that is not ours. False if none has it. */
bool reach_others_code(struct reaches *reaches, struct reach *reach, const struct method *method);
/* Compiling it with the JIT. */
void reach_jit(struct reaches *reaches, struct reach *reach, const struct method *method);
/* Compiling it after all, if the runtime can fail to see that `image` has this instantiation. */
void reach_if_overlooked(struct reaches *reaches, struct reach *reach, const struct method *method,
                         const struct assembly *image);
