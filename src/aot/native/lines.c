/* From code offsets to source lines, through the IL offsets and the assembly's PDB. Inlined code
 * counts as the statement that called it. */
#include "aot/native/program.h"

static const struct pdb *pdb_of(struct program *program, const struct assembly *assembly)
{
    uv_mutex_lock(&program->pdb_lock);
    if (!map_find(&program->pdbs, assembly->id)) {
        struct pdb *opened = NULL;
        AUTO_PTR(npgo_error_free) npgo_error *error = NULL;
        if (!program_is_framework(program, assembly))
            error = pdb_open(assembly_metadata(assembly), &opened);
        if (error)
            log_write(program->log, NPGO_LOG_WARNING, "no line numbers: %s",
                      npgo_error_message(error));
        vec_push(&program->open_pdbs, opened);
        *map_slot(&program->pdbs, assembly->id) = (uintptr_t)opened;
    }
    const struct pdb *pdb = (void *)map_get(&program->pdbs, assembly->id);
    uv_mutex_unlock(&program->pdb_lock);
    return pdb;
}

/* The last that starts at the offset or before it; else the first. */
static const struct sequence_point *point_at(const sequence_point_vec *points, uint32_t il_offset)
{
    size_t low = 0, high = points->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (points->items[middle].il_offset <= il_offset)
            low = middle;
        else
            high = middle;
    }
    return &points->items[low];
}

/* Debuggers take the second row for the end of the prolog, so that one is kept in any case. */
static void add_line(struct worker *worker, uint32_t offset, const struct sequence_point *point)
{
    const struct object_line *last = worker->lines.count ? vec_last(&worker->lines) : NULL;
    if (last && last->offset == offset)
        worker->lines.count--;
    else if (worker->lines.count > 1 && last->line == point->line &&
             last->column == point->column && last->file == point->file)
        return;
    vec_push(&worker->lines, {offset, point->line, point->column, point->file});
}

void describe_lines(struct worker *worker, const struct code *code,
                    struct object_function *function)
{
    const struct method *method = worker->atom->key.method;
    const struct pdb *pdb = pdb_of(worker->program, type_assembly(method->owner));
    if (!pdb)
        return;
    pdb_sequence_points(pdb, method_token(method), &worker->points);
    if (!worker->points.count)
        return;
    worker->lines.count = 0;
    add_line(worker, 0, worker->points.items);
    VEC_EACH (line, &code->lines)
        if (line->il_offset >= 0 && line->offset < code->bytes.size)
            add_line(worker, line->offset, point_at(&worker->points, line->il_offset));
    function->line_count = worker->lines.count;
    function->lines = arena_copy(&worker->arena, worker->lines.items,
                                 worker->lines.count * sizeof *function->lines);
}
