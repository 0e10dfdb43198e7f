/* Two copies of one recording become one. They can differ in length, since either may be cut short,
 * and in which events a provider filter kept. */
#pragma once

#include "model/model.h"

/* Gives `trace` all that either knows, each thing once. `other` is left fit only to be freed. */
void model_absorb(struct model *model, struct model_trace *trace, struct model_trace *other);
void activity_absorb(struct model *model, struct activity *ours, struct activity *theirs);
