/* The reports and output formats, over a model. Writers leave failures in their stream. */
#pragma once

#include "report/call_tree.h"

#include <netpgo/report.h>

#include <stdio.h>

/* By frame, from 0, and in no order of heat. The names belong to the tree; the caller frees it. */
struct npgo_hot_method *report_frame_totals(const struct call_tree *tree, bool wall_time);
struct npgo_hot_report *report_hot(const struct model *model, struct npgo_hot_options options);
struct npgo_startup_report *report_startup(const struct model *model, int64_t until);

DEFINE_AUTO_PTR(npgo_startup_report_free, struct npgo_startup_report)

typedef void report_writer(const struct model *model, FILE *stream);
/* The first two need MODEL_TIMELINE. */
report_writer report_speedscope, report_chromium, report_pprof, report_folded, report_html;
