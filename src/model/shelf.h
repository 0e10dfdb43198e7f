/* A store can hold thousands of runs, so their long lists wait in the model's spill file. Only a
 * run's facts can be read without borrowing it. */
#pragma once

#include "model/model.h"

/* The new run is in memory, and may be changed until its trace is shelved. */
struct model_run *model_add_run(struct model_trace *trace, uint32_t process);
void shelved_run_free(struct shelved_run *shelved);

void model_shelve(struct model *model, struct model_trace *trace);
/* Brings a run back into memory for good, to be changed. */
struct model_run *model_unshelve(const struct model *model, struct shelved_run *shelved);

const struct run_facts *run_facts(const struct shelved_run *shelved);
bool run_has_compilations(const struct shelved_run *shelved);
bool run_has_counts(const struct shelved_run *shelved);

/* The run itself if it is in memory, and otherwise a whole copy of it. */
const struct model_run *model_borrow(const struct model *model, const struct shelved_run *shelved);
void model_give_back(const struct model_run *run);
DEFINE_AUTO_PTR(model_give_back, const struct model_run)

#define BORROWED AUTO_PTR(model_give_back) const struct model_run
