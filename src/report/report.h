/* The reports and output formats, over a model. Writers leave failures in their stream. */
#pragma once

#include "report/call_tree.h"

#include <netpgo/report.h>

#include <stdio.h>

struct npgo_hot_report *report_hot(const struct model *model, struct npgo_hot_options options);
struct npgo_startup_report *report_startup(const struct model *model, int64_t until);
struct npgo_cost_report *report_costs(const struct model *model, enum npgo_cost_kind kind,
                                      int64_t until);
/* The frame that a stack's cost is put down to; see struct npgo_cost_report. */
uint32_t report_call_site(const struct model *model, const struct activity *activity,
                          uint32_t stack);

DEFINE_AUTO_PTR(npgo_hot_report_free, struct npgo_hot_report)
DEFINE_AUTO_PTR(npgo_startup_report_free, struct npgo_startup_report)
DEFINE_AUTO_PTR(npgo_cost_report_free, struct npgo_cost_report)

typedef void report_writer(const struct model *model, FILE *stream);
/* The first two need MODEL_TIMELINE. */
report_writer report_speedscope, report_chromium, report_pprof, report_folded;
/* `baseline` may be NULL. */
void report_html(const struct model *model, const struct model *baseline, FILE *stream);
