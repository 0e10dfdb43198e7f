#include "cli/results.h"

#include "base/json.h"
#include "base/output.h"
#include "base/text.h"
#include "trace/payload.h"

#include <unistd.h>
#include <uniwidth.h>

/* A longer cell is not cut: it pushes the rest of its own row to the right. */
enum { MOST_ROWS_HELD = 1000, WIDEST_COLUMN = 100, COLUMN_GAP = 2 };

static bool is_number(const struct npgo_cell *cell)
{
    return cell->kind == NPGO_CELL_INTEGER || cell->kind == NPGO_CELL_REAL;
}

/* Valid UTF-8, until the next call. */
static const char *spell_cell(struct result_printer *printer, const struct npgo_cell *cell)
{
    struct bytes bytes = {(const uint8_t *)cell->data, cell->size};
    printer->cell.size = 0;
    if (cell->kind == NPGO_CELL_BLOB)
        value_spell(&printer->cell, &(struct value){VALUE_BYTES, .as_bytes = bytes});
    else
        text_from_utf8(&printer->cell, bytes);
    return buffer_string(&printer->cell);
}

static size_t width_of(const char *text)
{
    size_t ascii = 0;
    while (text[ascii] > 0 && (unsigned char)text[ascii] <= INT8_MAX)
        ascii++;
    return ascii + (size_t)u8_strwidth((const uint8_t *)text + ascii, "UTF-8");
}

static void add_spaces(struct buffer *out, size_t count)
{
    memset(buffer_extend(out, count), ' ', count);
}

static void print_held(struct result_printer *printer)
{
    for (size_t i = 0; i < printer->held.count; i++) {
        const struct result_column *column = &printer->columns.items[i % printer->columns.count];
        size_t padding = column->width - MIN_OF(column->width, width_of(printer->held.items[i]));
        add_spaces(&printer->out, column->has_text ? 0 : padding);
        buffer_text(&printer->out, printer->held.items[i]);
        if (column == vec_last(&printer->columns))
            buffer_u8(&printer->out, '\n');
        else
            add_spaces(&printer->out, COLUMN_GAP + (column->has_text ? padding : 0));
    }
    string_vec_free(&printer->held);
}

static void add_table_row(struct result_printer *printer, const struct npgo_cell *cells)
{
    VEC_EACH (column, &printer->columns) {
        const struct npgo_cell *cell = cells++;
        struct buffer text = {0};
        text_printable(&text, spell_cell(printer, cell));
        const char *held = vec_push(&printer->held, buffer_take_string(&text));
        if (printer->rows > MOST_ROWS_HELD)
            continue;
        column->width = MIN_OF(MAX_OF(column->width, width_of(held)), WIDEST_COLUMN);
        column->has_text |= printer->rows && !is_number(cell) && cell->kind != NPGO_CELL_NULL;
    }
    if (printer->rows >= MOST_ROWS_HELD)
        print_held(printer);
}

static void add_csv_cell(struct result_printer *printer, const struct npgo_cell *cell)
{
    const char *text = spell_cell(printer, cell);
    AUTO(buffer_free) struct buffer printable = {0};
    if (printer->is_terminal) {
        text_printable(&printable, text);
        text = buffer_string(&printable);
    }
    /* Where the decimal mark is a comma, spreadsheets split cells at a semicolon. */
    bool is_quoted = strpbrk(text, ",;\"\t\r\n");
    const char *start = text + strspn(text, " ");
    buffer_append(&printer->out, "\"", is_quoted);
    buffer_append(&printer->out, "'", !is_number(cell) && *start && strchr("=+-@\t\r\n", *start));
    for (size_t size; *text; text += size) {
        size = strcspn(text, "\"");
        size += text[size] == '"';
        buffer_append(&printer->out, text, size);
        buffer_append(&printer->out, "\"", text[size - 1] == '"');
    }
    buffer_append(&printer->out, "\"", is_quoted);
}

static void add_csv_row(struct result_printer *printer, const struct npgo_cell *cells)
{
    for (size_t i = 0; i < printer->columns.count; i++) {
        add_csv_cell(printer, &cells[i]);
        buffer_u8(&printer->out, i + 1 < printer->columns.count ? ',' : '\n');
    }
}

static void add_json_row(struct result_printer *printer, const struct npgo_cell *cells)
{
    struct buffer *out = &printer->out;
    buffer_text(out, printer->rows > 1 ? ",\n{" : "\n{");
    VEC_EACH (column, &printer->columns) {
        const struct npgo_cell *cell = cells++;
        buffer_text(out, column->key);
        buffer_u8(out, ':');
        if (cell->kind == NPGO_CELL_NULL || (is_number(cell) && strstr(cell->data, "Inf")))
            buffer_text(out, "null");
        else if (is_number(cell))
            buffer_text(out, cell->data);
        else
            json_append_string(out, spell_cell(printer, cell));
        buffer_u8(out, column == vec_last(&printer->columns) ? '}' : ',');
    }
}

static void end_result(struct result_printer *printer)
{
    print_held(printer);
    if (printer->format == RESULTS_AS_JSON && printer->columns.count)
        buffer_text(&printer->out, printer->rows ? "\n]\n" : "]\n");
    VEC_EACH (column, &printer->columns)
        free(column->key);
    printer->columns.count = printer->rows = 0;
}

static bool on_columns(void *context, const struct npgo_cell *names, size_t count)
{
    struct result_printer *printer = context;
    end_result(printer);
    for (size_t i = 0; i < count; i++) {
        struct buffer key = {0};
        json_append_string(&key, spell_cell(printer, &names[i]));
        vec_push(&printer->columns, (struct result_column){buffer_take_string(&key)});
    }
    buffer_append(&printer->out, "\n", printer->results++ && printer->format != RESULTS_AS_JSON);
    if (printer->format == RESULTS_AS_JSON)
        buffer_u8(&printer->out, '[');
    else
        (printer->format == RESULTS_AS_CSV ? add_csv_row : add_table_row)(printer, names);
    return true;
}

static bool on_row(void *context, const struct npgo_cell *cells, size_t count)
{
    (void)count;
    struct result_printer *printer = context;
    printer->rows++;
    if (printer->format == RESULTS_AS_JSON)
        add_json_row(printer, cells);
    else
        (printer->format == RESULTS_AS_CSV ? add_csv_row : add_table_row)(printer, cells);
    output_drain_if_full(&printer->out, stdout);
    return !ferror(stdout);
}

struct npgo_result_reader result_printer_reader(struct result_printer *printer)
{
    printer->is_terminal = isatty(STDOUT_FILENO);
    return (struct npgo_result_reader){printer, on_columns, on_row};
}

void result_printer_finish(struct result_printer *printer)
{
    end_result(printer);
    output_drain(&printer->out, stdout);
    vec_free(&printer->columns);
    buffer_free(&printer->out);
    buffer_free(&printer->cell);
}
