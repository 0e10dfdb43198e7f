/* The JSON inside the page. Long lists are flat arrays, so many values to a row, and
 * formats/report/data.js names their columns. Times are microseconds. */
#pragma once

#include "base/drain.h"
#include "report/call_tree.h"

struct page {
    struct drain drain;
    struct buffer scratch;
    struct call_tree tree;
};

/* Every value is followed by a comma, which the last one of a list gives up to `closing`. */
void page_text(struct page *page, const char *text);
void page_numbers(struct page *page, const int64_t *numbers, size_t count);
#define PAGE_ROW(page, ...)                                                                        \
    page_numbers(page, (const int64_t[]){__VA_ARGS__}, COUNT_OF(((const int64_t[]){__VA_ARGS__})))
void page_close(struct page *page, const char *closing);
/* Opens the list that a member holds, and closes it. */
void page_begin_list(struct page *page, const char *name);
void page_end_list(struct page *page);

static inline int64_t page_time(int64_t nanoseconds)
{
    return MAX_OF(nanoseconds, 0) / 1000;
}

/* The members that say what each thread did when: "runs", "threads", "weights" and "subjects". It
 * adds their stacks to the tree. */
void page_put_activity(struct page *page);
