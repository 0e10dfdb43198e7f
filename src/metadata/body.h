/* A method's IL body (ECMA-335 II.25.4): its header, its code and its exception clauses. */
#pragma once

#include "metadata/metadata.h"

struct il_body {
    struct bytes code;
    struct bytes whole; /* header, code and clauses, as they lie in the file */
    uint32_t max_stack;
    uint32_t locals; /* a StandAloneSig token, or 0 */
    bool init_locals;
    uint32_t clause_count;
    struct bytes clauses;
    bool fat_clauses;
};

enum il_clause_kind {
    IL_CLAUSE_CATCH = 0,
    IL_CLAUSE_FILTER = 1,
    IL_CLAUSE_FINALLY = 2,
    IL_CLAUSE_FAULT = 4,
};

struct il_clause {
    uint32_t kind;
    uint32_t try_offset, try_length, handler_offset, handler_length;
    union {
        uint32_t catch_type; /* a token */
        uint32_t filter_offset;
    };
};

/* False if the method has no IL, or if its body, or a range in a clause, is out of bounds. */
bool metadata_body(const struct metadata *metadata, uint32_t method_def, struct il_body *body);
struct il_clause il_body_clause(const struct il_body *body, uint32_t index);

/* Appends a body that has no clauses, aligned as its header needs, and returns where it starts. */
uint32_t il_body_write(struct buffer *out, struct bytes code, uint16_t max_stack, uint32_t locals);
/* Gives a clause to the body that ends `out`, which has a fat header and `code_size` bytes of code.
 */
void il_body_add_clause(struct buffer *out, size_t code_size, struct il_clause clause);
