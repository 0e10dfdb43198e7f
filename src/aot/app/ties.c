#include "aot/app/ties.h"

#include <uv.h>

struct tie {
    _Atomic bool is_chosen;
    bool is_kept;
    struct stamp stamp;
};

struct ties {
    const struct app *app;
    uv_mutex_t choosing;
    struct tie *by_file;
};

struct ties *ties_new(const struct app *app)
{
    struct ties *ties = NEW(struct ties);
    ties->app = app;
    ties->by_file = NEW_ARRAY(struct tie, app->files.count);
    if (uv_mutex_init(&ties->choosing))
        abort();
    return ties;
}

void ties_free(struct ties *ties)
{
    for (size_t i = 0; i < ties->app->files.count; i++)
        stamp_free(&ties->by_file[i].stamp);
    uv_mutex_destroy(&ties->choosing);
    free(ties->by_file);
    free(ties);
}

static struct tie *tie_of(const struct ties *ties, const struct app_file *file)
{
    return &ties->by_file[file - ties->app->files.items];
}

const struct stamp *ties_stamp(struct ties *ties, const struct assembly *assembly,
                               stamp_avoids *avoids, const void *context)
{
    struct tie *tie = tie_of(ties, app_file_of(ties->app, assembly));
    if (!tie->is_chosen) {
        uv_mutex_lock(&ties->choosing);
        if (!tie->is_chosen)
            stamp_choose(&tie->stamp, assembly, avoids, context);
        tie->is_chosen = true;
        uv_mutex_unlock(&ties->choosing);
    }
    return &tie->stamp;
}

void ties_keep(struct ties *ties, const struct assembly *assembly)
{
    tie_of(ties, app_file_of(ties->app, assembly))->is_kept = true;
}

const struct stamp *ties_kept(const struct ties *ties, const struct app_file *file)
{
    return file && tie_of(ties, file)->is_kept ? &tie_of(ties, file)->stamp : NULL;
}
