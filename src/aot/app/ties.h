/* The stamps of an app's assemblies: chosen when code is first tied to one, and written only if
 * such code reaches the output. */
#pragma once

#include "aot/app/app.h"
#include "aot/r2r/stamp.h"

struct ties;

struct ties *ties_new(const struct app *app);
void ties_free(struct ties *ties);
/* Any thread may ask, always with the same `avoids`. */
const struct stamp *ties_stamp(struct ties *ties, const struct assembly *assembly,
                               stamp_avoids *avoids, const void *context);
void ties_keep(struct ties *ties, const struct assembly *assembly);
/* NULL unless it was kept. */
const struct stamp *ties_kept(const struct ties *ties, const struct app_file *file);
