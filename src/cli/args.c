/* The dotnet tools take more spellings than getopt does: "--flag:value", "--switch false" and
 * "@file". So the words are first rewritten as "--first-name=value", which getopt then reads. */
#include "cli/args.h"

#include "base/buffer.h"
#include "base/path.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <strings.h>

/* The flag that an operand is rewritten as, so that getopt takes it whatever it begins with. */
#define OPERAND "operand"

enum { GETOPT_OPERAND = 1, GETOPT_FIRST_FLAG = 256 };

static size_t flag_count(const struct command *command)
{
    size_t count = 0;
    while (command->flags && command->flags[count].names)
        count++;
    return count;
}

static int first_name_size(const struct flag *flag)
{
    return (int)strcspn(flag->names, " ");
}

static const struct flag *find_flag(const struct command *command, const char *name, size_t size)
{
    for (const struct flag *flag = command->flags; flag && flag->names; flag++)
        for (const char *at = flag->names; *at; at += strspn(at, " ")) {
            size_t known_size = strcspn(at, " ");
            if (known_size == size && strncmp(at, name, size) == 0)
                return flag;
            at += known_size;
        }
    return NULL;
}

/* A number may follow a one-letter flag at once, as in "-j4": no flag's name goes on with a digit.
 */
static size_t name_size(const char *word)
{
    bool has_number =
        word[0] == '-' && isalpha((unsigned char)word[1]) && isdigit((unsigned char)word[2]);
    return has_number ? 2 : strcspn(word, "=:");
}

/* A response file: words apart by white space, "quoted" to hold some; # starts a comment line. */
static void split_response_line(const char *line, string_vec *words)
{
    while (*line && *line != '#') {
        struct buffer word = {0};
        for (bool quoted = false; *line && (quoted || !isspace((unsigned char)*line)); line++) {
            if (*line == '"')
                quoted = !quoted;
            else
                buffer_u8(&word, (uint8_t)*line);
        }
        vec_push(words, buffer_take_string(&word));
        line += strspn(line, " \t\v\f");
    }
}

static npgo_error *expand_response_files(char *const *words, size_t count, string_vec *expanded)
{
    bool literal = false;
    for (size_t i = 0; i < count; i++) {
        literal |= strcmp(words[i], "--") == 0;
        if (literal || words[i][0] != '@' || !words[i][1]) {
            vec_push(expanded, str_copy(words[i]));
            continue;
        }
        AUTO_FREE char *text = NULL;
        TRY(error_within(text_read_file(words[i] + 1, &text), "response file"));
        for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));)
            split_response_line(text_trim(line), expanded);
    }
    return NULL;
}

static bool is_boolean(const char *word)
{
    return word && (strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0);
}

bool args_is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "-?") == 0;
}

/* A script passes an empty variable for a flag that it does not use, as the dotnet tools allow. */
static void add_flag(struct args *args, const struct flag *flag, const char *value)
{
    if (*value)
        vec_push(&args->words, str_format("%.*s=%s", first_name_size(flag), flag->names, value));
}

/* Rewrites the flag at `*word`, moving on if its value is the next word. NULL closes the words. */
static npgo_error *normalise_flag(struct args *args, char ***word, const struct flag **found)
{
    const char *typed = **word, *next = (*word)[1];
    int size = (int)name_size(typed);
    const struct flag *flag = *found = find_flag(args->command, typed, (size_t)size);
    if (!flag)
        return error_usage("unknown flag %.*s", size, typed);
    if (flag->traits & FLAG_REFUSED)
        return error_usage("%.*s is not supported: %s", size, typed, flag->help);
    const char *value = typed[size] ? typed + size + !isdigit((unsigned char)typed[size]) : NULL;
    bool next_is_flag = next && (strcmp(next, "--") == 0 ||
                                 find_flag(args->command, next, name_size(next)) != NULL);
    if (!value && (flag->value ? next && !next_is_flag : is_boolean(next)))
        value = *++*word;
    if (flag->value && !value)
        return error_usage("%.*s needs a value: %s", size, typed, flag->value);
    if (!flag->value && value && !is_boolean(value))
        return error_usage("%.*s takes true or false, not '%s'", size, typed, value);
    add_flag(args, flag, value ? value : "true");
    return NULL;
}

/* A query that begins with an SQL comment looks like a flag, but has a line break. */
static bool is_flag(const struct args *args, const char *word)
{
    return word[0] == '-' && word[1] &&
           (!strchr(word, '\n') || find_flag(args->command, word, name_size(word)));
}

/* Whether this word of a usage line, such as TRACE or [PROFILE...], stands for an input. */
static bool names_input(const char *usage)
{
    usage += *usage == '[';
    return text_starts_with(usage, "TRACE") || text_starts_with(usage, "PROFILE");
}

/* Windows' shells leave wildcards to the program, which alone knows a path from a query. */
static void expand_wildcards(string_vec *words, size_t count, string_vec *owner)
{
    string_vec expanded = {0};
    for (size_t i = 0; i < words->count; i++) {
        size_t before = expanded.count;
        if (i < count && path_is_wildcard(words->items[i]))
            path_expand(words->items[i], &expanded);
        for (size_t added = before; added < expanded.count; added++)
            vec_push(owner, expanded.items[added]);
        if (expanded.count == before)
            vec_push(&expanded, words->items[i]);
    }
    vec_free(words);
    *words = expanded;
}

static void expand_inputs(struct args *args)
{
    const struct command *command = args->command;
    /* After one input that must be given comes something else: a query, the kind of a report. */
    size_t paths = command->fewest_operands && command->most_operands != ANY_NUMBER ? 1 : SIZE_MAX;
    if (command->operands && names_input(command->operands))
        expand_wildcards(&args->operand_words, paths, &args->words);
    for (size_t i = 0; i < flag_count(command); i++)
        if (command->flags[i].value && names_input(command->flags[i].value))
            expand_wildcards(&args->values[i], SIZE_MAX, &args->words);
}

static npgo_error *normalise(struct args *args, char **word)
{
    vec_push(&args->words, str_copy(args->command->name));
    const struct flag *last = NULL;
    size_t operands = 0;
    for (bool literal = false; *word; word++) {
        literal |= strcmp(*word, "--") == 0;
        if (!literal && is_flag(args, *word))
            TRY(normalise_flag(args, &word, &last));
        else if (!literal && operands++ >= args->command->most_operands && last &&
                 last->traits & FLAG_REPEATS)
            add_flag(args, last, *word); /* what a shell makes of "-r *.dll" */
        else
            vec_push(&args->words, str_format("%s%s", literal ? "" : "--" OPERAND "=", *word));
    }
    return NULL;
}

static void sort_words(struct args *args)
{
    size_t count = flag_count(args->command);
    AUTO(string_vec_free) string_vec names = {0};
    AUTO_FREE struct option *options = NEW_ARRAY(struct option, count + 2);
    options[count] = (struct option){OPERAND, required_argument, NULL, GETOPT_OPERAND};
    for (size_t i = 0; i < count; i++) {
        const struct flag *flag = &args->command->flags[i];
        int dashes = (int)strspn(flag->names, "-");
        vec_push(&names, str_format("%.*s", first_name_size(flag) - dashes, flag->names + dashes));
        options[i] =
            (struct option){names.items[i], required_argument, NULL, GETOPT_FIRST_FLAG + (int)i};
    }
    int total = (int)args->words.count;
    optind = 0;
    for (int key; (key = getopt_long_only(total, args->words.items, "-", options, NULL)) != -1;)
        vec_push(key == GETOPT_OPERAND ? &args->operand_words
                                       : &args->values[key - GETOPT_FIRST_FLAG],
                 optarg);
    for (int i = optind; i < total; i++)
        vec_push(args->command->takes_command ? &args->command_words : &args->operand_words,
                 args->words.items[i]);
}

static struct strings close_strings(string_vec *words)
{
    vec_push(words, NULL);
    return (struct strings){(const char *const *)words->items, --words->count};
}

static npgo_error *check_counts(const struct args *args)
{
    const struct command *command = args->command;
    if (args->operands.count > command->most_operands)
        return error_usage("unexpected argument '%s'",
                           args->operands.items[command->most_operands]);
    if (args->operands.count < command->fewest_operands)
        return error_usage("missing %s", command->operands);
    for (size_t i = 0; i < flag_count(command); i++) {
        const struct flag *flag = &command->flags[i];
        if (flag->traits & FLAG_REQUIRED && !args->values[i].count)
            return error_usage("missing %.*s %s", first_name_size(flag), flag->names, flag->value);
        if (!(flag->traits & FLAG_REPEATS) && flag->value && args->values[i].count > 1)
            return error_usage("%.*s is given more than once", first_name_size(flag), flag->names);
    }
    return NULL;
}

npgo_error *args_parse(struct args *args, char *const *words, size_t count)
{
    args->values = NEW_ARRAY(string_vec, flag_count(args->command));
    for (size_t i = 0; i < count && strcmp(words[i], "--") != 0; i++)
        args->wants_help |= args_is_help(words[i]);
    if (args->wants_help || args->command->ignores_words)
        return NULL;
    AUTO(string_vec_free) string_vec expanded = {0};
    TRY(expand_response_files(words, count, &expanded));
    close_strings(&expanded);
    TRY(normalise(args, expanded.items));
    sort_words(args);
    expand_inputs(args);
    args->operands = close_strings(&args->operand_words);
    args->command_line = close_strings(&args->command_words);
    for (size_t i = 0; i < flag_count(args->command); i++)
        close_strings(&args->values[i]);
    return check_counts(args);
}

void args_free(struct args *args)
{
    for (size_t i = 0; args->values && i < flag_count(args->command); i++)
        vec_free(&args->values[i]);
    free(args->values);
    vec_free(&args->operand_words);
    vec_free(&args->command_words);
    string_vec_free(&args->words);
}

struct strings args_list(const struct args *args, const char *name)
{
    const struct flag *flag = find_flag(args->command, name, strlen(name));
    if (!flag)
        abort(); /* a command asked for a flag that is not in its own table */
    const string_vec *values = &args->values[flag - args->command->flags];
    return (struct strings){(const char *const *)values->items, values->count};
}

const char *args_text(const struct args *args, const char *name)
{
    struct strings values = args_list(args, name);
    return values.count ? values.items[values.count - 1] : NULL;
}

bool args_switch(const struct args *args, const char *name, bool by_default)
{
    const char *text = args_text(args, name);
    return text ? strcasecmp(text, "true") == 0 : by_default;
}

npgo_error *args_integer(const struct args *args, const char *name, int64_t least, int64_t most,
                         int64_t *value)
{
    const char *text = args_text(args, name);
    if (!text)
        return NULL;
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (errno || end == text || *end || *value < least || *value > most)
        return error_usage("%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                           name, least, most, text);
    return NULL;
}

npgo_error *args_number(const struct args *args, const char *name, double *value)
{
    const char *text = args_text(args, name);
    if (!text)
        return NULL;
    char *end;
    *value = strtod(text, &end);
    if (end == text || *end || !isfinite(*value))
        return error_usage("%s takes a number such as 12.5, not '%s'", name, text);
    return NULL;
}

npgo_error *args_choice(const struct args *args, const char *name, const char *const *choices,
                        int *value)
{
    const char *text = args_text(args, name);
    if (!text)
        return NULL;
    AUTO(buffer_free) struct buffer known = {0};
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *value = i;
            return NULL;
        }
        buffer_format(&known, "%s%s", i ? ", " : "", choices[i]);
    }
    return error_usage("%s takes one of %s, not '%s'", name, buffer_string(&known), text);
}
