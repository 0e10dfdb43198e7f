/* Portable PDBs, as far as line numbers need them. Nothing changes after opening, so any thread may
 * read. */
#pragma once

#include "base/vec.h"
#include "metadata/metadata.h"

struct pdb;

/* The PDB that the assembly embeds, or else the one beside it. `*pdb` is NULL if there is neither.
 * Fails on one that is damaged, not portable, or of another build. */
MUST_USE npgo_error *pdb_open(const struct metadata *assembly, struct pdb **pdb);
void pdb_close(struct pdb *pdb);
DEFINE_AUTO_PTR(pdb_close, struct pdb)

/* The IL from `il_offset` on is the statement that starts at this place. */
struct sequence_point {
    uint32_t il_offset, line, column;
    const char *file; /* lives as long as the PDB */
};

typedef VEC(struct sequence_point) sequence_point_vec;

/* Replaces `points` with those of a MethodDef, ascending, without the hidden ones. A record that is
 * malformed ends the list. */
void pdb_sequence_points(const struct pdb *pdb, uint32_t method_def, sequence_point_vec *points);
