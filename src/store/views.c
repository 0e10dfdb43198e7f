#include "store/views.h"

#include "base/buffer.h"

#define CREATE_VIEW "CREATE VIEW "

static const char VIEWS[] = {
#include "formats/store/views.sql.inc"
};

static const char READ_VERSION_1[] = {
#include "formats/store/read_version_1.sql.inc"
};

/* Each view's statement from its name on; NULL after the last. */
static const char *next_view(const char *from)
{
    const char *found = strstr(from, CREATE_VIEW);
    return found ? found + strlen(CREATE_VIEW) : NULL;
}

void store_overlay_views(struct store *store)
{
    if (store_version(store) == STORE_VERSION)
        return;
    AUTO(buffer_free) struct buffer script = {0};
    buffer_text(&script, READ_VERSION_1);
    for (const char *view = next_view(VIEWS); view; view = next_view(view))
        buffer_format(&script, "CREATE TEMP VIEW %.*s;", (int)strcspn(view, ";"), view);
    store_run(store, buffer_string(&script), 0);
}

void store_write_views(struct store *store, bool may_have_some)
{
    AUTO(buffer_free) struct buffer script = {0};
    for (const char *view = next_view(VIEWS); view && may_have_some; view = next_view(view))
        buffer_format(&script, "DROP VIEW IF EXISTS %.*s;", (int)strcspn(view, " "), view);
    store_run(store, buffer_string(&script), 0);
    store_run(store, VIEWS, 0);
}
