/* Prints the results of queries on standard output, as they arrive. Text stays text in each form:
 * a terminal finds no control character in it, and a spreadsheet no formula. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

#include <netpgo/query.h>

enum result_format { RESULTS_AS_TABLE, RESULTS_AS_CSV, RESULTS_AS_JSON };

struct result_column {
    char *key; /* its name as JSON */
    size_t width;
    bool has_text;
};

/* Zero one and set `format`. */
struct result_printer {
    enum result_format format;
    VEC(struct result_column) columns;
    string_vec held; /* a table's first rows, which decide its widths */
    size_t rows, results;
    bool is_terminal;
    struct buffer out, cell;
};

struct npgo_result_reader result_printer_reader(struct result_printer *printer);
/* Ends the last result, and frees the printer. */
void result_printer_finish(struct result_printer *printer);
