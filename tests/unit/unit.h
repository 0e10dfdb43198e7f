/* What every unit test shares. A test file defines add_tests; main is here. */
#pragma once

#include "base/error.h"

#include <check.h>

void add_tests(TCase *tests);

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        npgo_error *error_ = (call);                                                               \
        if (error_)                                                                                \
            ck_abort_msg("%s: %s", #call, npgo_error_message(error_));                             \
    } while (0)

/* Asserts that `call` fails with a message that holds `words`. */
#define assert_fails(call, words)                                                                  \
    do {                                                                                           \
        npgo_error *error_ = (call);                                                               \
        ck_assert_msg(error_, "%s did not fail", #call);                                           \
        ck_assert_msg(strstr(npgo_error_message(error_), words), "'%s' lacks '%s'",                \
                      npgo_error_message(error_), words);                                          \
        npgo_error_free(error_);                                                                   \
    } while (0)

/* For property tests: seed with the loop index `_i`, so that a failure names its seed. */
struct random {
    uint64_t state;
};
uint64_t random_next(struct random *random);
uint64_t random_below(struct random *random, uint64_t bound);
