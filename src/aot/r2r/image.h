/* Writes ReadyToRun images: an IL assembly with native code added.
 *
 * It takes two steps. r2r_method_new encodes one compiled method, on whichever thread compiled it.
 * r2r_image_write then lays the methods out, gives equal imports one cell, and builds the tables.
 * Signatures and hashes come ready made: this part knows nothing of types. */
#pragma once

#include "aot/ir/code.h"
#include "aot/target/target.h"
#include "base/error.h"
#include "base/hash.h"

#include <stdio.h>

/* How a cell is filled, and so how code may use it. */
enum r2r_import_kind {
    R2R_IMPORT_EAGER,    /* when the image loads: the runtime's routines */
    R2R_IMPORT_CALL,     /* at the first call through it: a method */
    R2R_IMPORT_DISPATCH, /* the same, for a call with IR_DISPATCH */
    /* The same, for a helper: new, a cast, a static base, a dictionary lookup, a delegate's
     * constructor. Which arguments are objects is taken from the call. */
    R2R_IMPORT_HELPER,
    /* These are filled before the method first runs, whether or not its code uses them. */
    R2R_IMPORT_GUARD, /* a check; tried before the rest */
    R2R_IMPORT_VALUE, /* a handle, an offset, an entry point */
    R2R_IMPORT_STRING,
};

/* A key stands for a signature that cannot be written until the methods are in order. Imports with
 * equal keys share a cell. */
struct r2r_import {
    enum r2r_import_kind kind;
    struct bytes signature; /* its key, of at most 255 bytes */
};

struct r2r_method_source {
    const struct target *target;
    const struct code *code;
    const struct r2r_import *imports; /* symbol IR_FIRST_SYMBOL + i is imports[i] */
    size_t import_count;
    /* The MethodDef row; or 0, and the key of an instantiation's signature and its
     * version-resilient hash. */
    uint32_t row;
    struct bytes signature;
    uint32_t hash;
};

/* Owns the methods of one thread. A zeroed one is ready. */
struct r2r_methods {
    struct arena arena;
    struct buffer scratch;
    u32_vec cell_of_symbol;
};
void r2r_methods_free(struct r2r_methods *methods);

/* It keeps nothing of `source`. */
struct r2r_method;
const struct r2r_method *r2r_method_new(struct r2r_methods *methods,
                                        const struct r2r_method_source *source);

enum r2r_image_flag {
    R2R_PLATFORM_NEUTRAL_SOURCE = 0x01,
    R2R_PARTIAL = 0x04,
    R2R_OWN_STUBS = 0x08,      /* the code of a DllImport is its stub */
    R2R_UNRELATED_CODE = 0x80, /* is searched for any assembly's instantiations */
};

struct r2r_image {
    const struct target *target;
    struct bytes assembly; /* the IL-only file, or an image to add to (base.h) */
    uint32_t flags;        /* enum r2r_image_flag */
    /* If not empty, a method's new IL body, and the address of the word that must point to it. */
    struct bytes stamp;
    uint32_t stamp_pointer;
    /* Code is laid out in this order. */
    const struct r2r_method *const *methods;
    size_t method_count;
    /* Appends the signature that `key` stands for. The calls follow the order of the methods. */
    void (*encode)(void *context, struct bytes key, struct buffer *out);
    /* A metadata root; asked for after the last signature. */
    struct bytes (*manifest)(void *context);
    void *context;
    unsigned threads; /* that it may use; those two are called on one of them */
};

/* `out` is an empty file, and is left at its end. The caller looks for errors in the stream. */
MUST_USE npgo_error *r2r_image_write(const struct r2r_image *image, FILE *out);
