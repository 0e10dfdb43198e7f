/* A method's counts in two profiles, drawn for Graphviz. */
#include "base/output.h"
#include "profile/compare.h"

#include <ctype.h>

enum { MOST_NAME_BYTES = 120 };

static void write_shares(struct buffer *out, const struct paired_counts *pairs, size_t index)
{
    for (int side = 0; side < 2; side++) {
        double total = pairs->totals[side];
        buffer_format(out, "%s%.2f%%", side ? " vs " : "",
                      total > 0 ? 100 * pairs->items[index].counts[side] / total : 0);
    }
    buffer_text(out, "\"];\n");
}

static void write_graph(struct buffer *out, const struct flow_graph *graph)
{
    buffer_text(out, "digraph {\n  node [shape=box];\n  label=\"");
    for (const char *at = graph->method; *at; at++)
        buffer_format(out, "%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
    buffer_format(out, "\\noverlap %.2f%%\";\n", 100 * graph->overlap);
    for (size_t i = 0; i < graph->blocks.count; i++) {
        int32_t offset = graph->blocks.items[i].from;
        buffer_format(out, "  IL_%04x [label=\"IL_%04x\\n", offset, offset);
        write_shares(out, &graph->blocks, i);
    }
    for (size_t i = 0; i < graph->edges.count; i++) {
        buffer_format(out, "  IL_%04x -> IL_%04x [label=\"", graph->edges.items[i].from,
                      graph->edges.items[i].to);
        write_shares(out, &graph->edges, i);
    }
    buffer_text(out, "}\n");
}

npgo_error *npgo_comparison_write_graphs(const struct npgo_comparison *comparison,
                                         const char *folder, int64_t count)
{
    const struct comparison *whole = (const struct comparison *)comparison;
    for (size_t i = 0; i < whole->graphs.count; i++) {
        const struct flow_graph *graph = &whole->graphs.items[i];
        if (count < 0 ? graph->overlap >= 0.5 : i >= (uint64_t)count)
            break;
        /* The number keeps overloads apart, and a name from a file never steers the path. */
        AUTO_FREE char *name = str_format(
            "%.*s", (int)MIN_OF(strcspn(graph->method, "("), MOST_NAME_BYTES), graph->method);
        for (char *at = name; *at; at++)
            *at = isalnum((unsigned char)*at) || *at == '.' ? *at : '_';
        AUTO_FREE char *path = str_format("%s/%zu-%s.dot", folder, i + 1, name);
        AUTO(buffer_free) struct buffer text = {0};
        write_graph(&text, graph);
        TRY(output_write_file(path, buffer_bytes(&text)));
    }
    return NULL;
}
