#include "cli/results.h"

#include "base/hash.h"
#include "base/host.h"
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

/* The same, for a terminal. */
static const char *show_cell(struct result_printer *printer, const struct npgo_cell *cell)
{
    if (cell->kind == NPGO_CELL_BLOB)
        return spell_cell(printer, cell);
    printer->cell.size = 0;
    text_printable(&printer->cell, cell->data);
    return buffer_string(&printer->cell);
}

static size_t width_of(const char *text, size_t size)
{
    uint8_t all_bits = 0;
    for (size_t i = 0; i < size; i++)
        all_bits |= (uint8_t)text[i];
    return all_bits <= INT8_MAX ? size : (size_t)u8_width((const uint8_t *)text, size, "UTF-8");
}

static void add_spaces(struct buffer *out, size_t count)
{
    memset(buffer_extend(out, count), ' ', count);
}

static void add_table_cell(struct result_printer *printer, const struct result_column *column,
                           const char *text)
{
    size_t size = strlen(text);
    size_t padding = column->width - MIN_OF(column->width, width_of(text, size));
    add_spaces(&printer->out, column->has_text ? 0 : padding);
    buffer_append(&printer->out, text, size);
    if (column == vec_last(&printer->columns))
        buffer_u8(&printer->out, '\n');
    else
        add_spaces(&printer->out, COLUMN_GAP + (column->has_text ? padding : 0));
}

static void print_held(struct result_printer *printer)
{
    for (size_t i = 0; i < printer->held.count; i++)
        add_table_cell(printer, &printer->columns.items[i % printer->columns.count],
                       printer->held.items[i]);
    string_vec_free(&printer->held);
}

static void add_table_row(struct result_printer *printer, const struct npgo_cell *cells)
{
    VEC_EACH (column, &printer->columns) {
        const struct npgo_cell *cell = cells++;
        const char *text = show_cell(printer, cell);
        if (printer->rows > MOST_ROWS_HELD) {
            add_table_cell(printer, column, text);
            continue;
        }
        vec_push(&printer->held, str_copy(text));
        size_t width = width_of(text, printer->cell.size);
        column->width = MIN_OF(MAX_OF(column->width, width), WIDEST_COLUMN);
        column->has_text |= printer->rows && !is_number(cell) && cell->kind != NPGO_CELL_NULL;
    }
    if (printer->rows == MOST_ROWS_HELD)
        print_held(printer);
}

static void add_csv_cell(struct result_printer *printer, const struct npgo_cell *cell)
{
    const char *text = (printer->is_terminal ? show_cell : spell_cell)(printer, cell);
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

/* JSON keys must be unique, so columns of the same name are numbered, as in an SQLite view. */
static char *unique_key(struct interner *taken, const char *name)
{
    AUTO_FREE char *unique = str_copy(name);
    for (unsigned number = 1; interner_find(taken, unique, strlen(unique)); number++) {
        free(unique);
        unique = str_format("%s:%u", name, number);
    }
    interner_add_string(taken, unique);
    struct buffer key = {0};
    json_append_string(&key, unique);
    return buffer_take_string(&key);
}

static bool on_columns(void *context, const struct npgo_cell *names, size_t count)
{
    struct result_printer *printer = context;
    end_result(printer);
    AUTO(interner_free) struct interner taken = {0};
    for (size_t i = 0; i < count; i++)
        vec_push(&printer->columns,
                 (struct result_column){unique_key(&taken, spell_cell(printer, &names[i]))});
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
    /* Not through a drain's thread: the query must stop as soon as a write fails. */
    const size_t enough = 1 << 17;
    if (printer->out.size >= enough)
        output_drain(&printer->out, stdout);
    return !ferror(stdout);
}

struct npgo_result_reader result_printer_reader(struct result_printer *printer)
{
    printer->is_terminal = host_is_terminal(STDOUT_FILENO);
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
