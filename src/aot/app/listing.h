/* The files of an app's folder, and who may read them. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* Who may use a file. */
struct access {
    uint64_t mode, group;
};

struct app_file {
    char *name; /* from the app's folder; "" for that itself */
    bool is_folder;
    struct access access;
    bool is_bundled;                 /* it lies inside a single-file app, as PROGRAM/NAME */
    const struct assembly *assembly; /* if the file is the one that goes by its name */
    bool is_framework;               /* a self-contained app carries it */
    bool takes_code;                 /* it is IL-only, or an image that we can add to */
};

typedef VEC(struct app_file) app_files;

/* By name, so each folder comes before its contents. A link stands for what it leads to, so that a
 * copy stands alone. */
MUST_USE npgo_error *listing_read(const char *folder, app_files *files);
void listing_sort(app_files *files);
/* NULL if there is none. */
const struct app_file *listing_find(const app_files *files, const char *name);
void listing_free(app_files *files);
