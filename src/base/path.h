/* Paths as text, and finding files by them. Join parts with "/", which every host takes. */
#pragma once

#include "base/vec.h"

/* What follows the last / or \, since paths in a trace may come from Windows. */
const char *path_name(const char *path);
/* What precedes the last separator, or ".". The caller frees it. */
char *path_folder(const char *path);
/* Cuts separators off its end, in place, but leaves a root. */
char *path_trim(char *path);
/* On this host. */
bool path_is_absolute(const char *path);
/* For a path found inside an input: absolute, and not one for which Windows would call a server. */
bool path_is_local(const char *path);
/* Whether it is more than a name. */
bool path_has_folder(const char *path);

/* Absolute, with no links in it, even if its last parts do not exist yet. The caller frees it. */
char *path_resolved(const char *path);
/* For resolved paths. A folder is within itself. */
bool path_is_within(const char *inner, const char *outer);

/* Whether it has * or ?, and is not simply a file's name. Brackets, common in folder names, are
 * not wild. */
bool path_is_wildcard(const char *pattern);
/* * and ? match neither a separator nor the dot that starts a name. */
bool path_matches(const char *pattern, const char *path);
/* Appends the paths that match, in byte order. */
void path_expand(const char *pattern, string_vec *paths);
/* The same below `root`, which is taken as it is. */
void path_expand_in(const char *root, const char *pattern, string_vec *paths);

/* A program's name, without its folder or the host's ".exe". The caller frees it. */
char *path_program_name(const char *path);
/* The real path of the program that this word of a command starts, or NULL. The caller frees it. */
char *path_of_program(const char *word);
