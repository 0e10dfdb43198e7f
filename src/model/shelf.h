/* A store can hold thousands of runs, so their long lists wait in the model's spill file. What
 * stays is each list's length, the modules, and the threads' ids and names. To read the rest,
 * borrow. */
#pragma once

#include "model/model.h"

void model_shelve(struct model *model, struct model_trace *trace);
/* Undoes that, for a trace that is to be changed. */
void model_unshelve(const struct model *model, struct model_trace *trace);

/* The run itself if it is not shelved, and otherwise a whole copy of it. */
const struct model_run *model_borrow(const struct model *model, const struct model_run *run);
void model_give_back(const struct model_run *run);
DEFINE_AUTO_PTR(model_give_back, const struct model_run)

#define BORROWED AUTO_PTR(model_give_back) const struct model_run
