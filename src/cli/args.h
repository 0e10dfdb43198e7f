/* A command line, parsed against a command's flags. Flags are asked for by their first name. */
#pragma once

#include "base/vec.h"
#include "cli/command.h"

struct strings {
    const char *const *items; /* closed by NULL */
    size_t count;
};

struct args {
    const struct command *command;
    enum tool tool;
    struct strings operands;
    struct strings command_line; /* what follows "--", for a command that takes one */
    bool wants_help;

    string_vec words;   /* owns all the text */
    string_vec *values; /* for each flag */
    string_vec operand_words, command_words;
};

MUST_USE npgo_error *args_parse(struct args *args, char *const *words, size_t count);
void args_free(struct args *args);
bool args_is_help(const char *word);

/* NULL if the flag was not given. */
const char *args_text(const struct args *args, const char *name);
struct strings args_list(const struct args *args, const char *name);
bool args_switch(const struct args *args, const char *name, bool by_default);

/* These leave `value` as it is if the flag was not given. */
MUST_USE npgo_error *args_integer(const struct args *args, const char *name, int64_t least,
                                  int64_t most, int64_t *value);
MUST_USE npgo_error *args_number(const struct args *args, const char *name, double *value);
/* The index of the flag's value, in any letter case, among `choices`, which NULL closes. */
MUST_USE npgo_error *args_choice(const struct args *args, const char *name,
                                 const char *const *choices, int *value);
