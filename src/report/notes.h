/* What a reader should know of a report's figures. The text reports, their JSON and the page all
 * take these sentences from here. Each list is closed by NULL, and lies in the arena. */
#pragma once

#include "base/arena.h"

#include <netpgo/report.h>

const char **notes_on_samples(const struct npgo_hot_report *hot, struct arena *arena);
const char **notes_on_startup(const struct npgo_startup_report *startup, struct arena *arena);
const char **notes_on_costs(const struct npgo_cost_report *costs, enum npgo_cost_kind kind,
                            struct arena *arena);
