/* The seam between lowering and whatever runs the code. Everything that IL cannot do by itself is a
 * need: lowering lists a method's needs, its IR refers to them as symbols, and an output format
 * decides how each is met. */
#pragma once

#include "aot/target/convention.h"
#include "aot/target/target.h"
#include "types/loads.h"

/* Services with a fixed signature. "Type" is a type handle. */
enum routine {
    ROUTINE_THROW,   /* (object) */
    ROUTINE_RETHROW, /* () */
    ROUTINE_THROW_OVERFLOW,
    ROUTINE_NEW,             /* (type) gives object */
    ROUTINE_NEW_VECTOR,      /* (array type, length) gives object */
    ROUTINE_NEW_ARRAY,       /* (array type, count, int32 *dimensions) gives object */
    ROUTINE_CAST,            /* (type, object) gives object */
    ROUTINE_IS_INSTANCE,     /* (type, object) gives object */
    ROUTINE_CATCHES,         /* (type, exception) gives bool */
    ROUTINE_BOX_NULLABLE,    /* (type, byref) gives object */
    ROUTINE_UNBOX,           /* (type, object) gives byref */
    ROUTINE_UNBOX_NULLABLE,  /* (byref, type, object) */
    ROUTINE_STORE_ELEMENT,   /* (array, index, object) */
    ROUTINE_ELEMENT_ADDRESS, /* (array, index, type) gives byref */
    ROUTINE_TYPE_OBJECT,     /* (type) gives RuntimeType */
    ROUTINE_METHOD_OBJECT,   /* (method handle) gives what a RuntimeMethodHandle holds */
    ROUTINE_FIELD_OBJECT,
    ROUTINE_VIRTUAL_TARGET, /* (object, type, method handle) gives code */
    ROUTINE_COPY_BYTES,     /* (to, from, size) */
    ROUTINE_FILL_BYTES,     /* (to, byte, size) */
    ROUTINE_REMAINDER_F32,
    ROUTINE_REMAINDER_F64,
    ROUTINE_POLL_COLLECTOR,
    ROUTINE_BEGIN_NATIVE_CALL, /* these four take the address of a record in the frame */
    ROUTINE_END_NATIVE_CALL,
    ROUTINE_ENTER_FROM_NATIVE,
    ROUTINE_RETURN_TO_NATIVE,
    ROUTINE_STATICS, /* plus an enum static_block: (type) initializes it and gives the block */
    ROUTINE_COUNT = ROUTINE_STATICS + STATICS_THREAD_REFERENCES + 1,
};

enum need_kind {
    /* Called. */
    NEED_ROUTINE,  /* `number` */
    NEED_CALL,     /* `method`, or `type`'s implementation of it; `number` is 1 for IR_TAIL */
    NEED_DISPATCH, /* `method`, on the object's own type; `number` and `context_method` part its
                      cells */
    /* Called, and bound to `type` or `field` only then, so that what never runs loads nothing. */
    NEED_NEW,
    NEED_NEW_VECTOR, /* (length) */
    NEED_CAST,       /* (object) */
    NEED_IS_INSTANCE,
    NEED_STATICS, /* `number` is an enum static_block */
    NEED_STATIC_ADDRESS,
    /* Read. */
    NEED_TYPE_HANDLE,
    NEED_METHOD_HANDLE,
    NEED_FIELD_HANDLE,
    NEED_ENTRY_POINT, /* as NEED_CALL; it takes no hidden argument */
    NEED_FIELD_DATA,  /* the address of a field whose bytes are in the file */
    NEED_IMPORT,      /* the native function behind the DllImport `method` */
    NEED_IMPORT_WORD, /* the address of a word that leads there, and finds it at the first call */
    NEED_STRING,      /* the address of a reference to literal `number` of `scope` */
    /* What the code takes for granted about the machine, and assemblies that can be replaced. */
    NEED_SAME_BODY,    /* `method` has the IL that it has now */
    NEED_SAME_LAYOUT,  /* of the value `type` */
    NEED_SAME_OFFSET,  /* `field` lies at `number` */
    NEED_SAME_BUILD,   /* of the assembly whose stamp is the hash `number` in `method` */
    NEED_INSTRUCTIONS, /* the processor has the extension that the runtime calls `number` */
};

/* Has no padding, so that equal needs are equal bytes. */
struct need {
    uint8_t kind; /* enum need_kind */
    /* Unless IR_NO_CONTEXT, the need has variables. It is then called with the generic context, and
     * gives what would otherwise be read, or a dispatch cell's address. */
    uint8_t context;
    bool is_exact; /* NEED_CALL: the callee finds its hidden argument by itself */
    bool is_early; /* NEED_CALL: it is bound before the caller first runs */
    uint32_t number;
    const struct type *type;
    union {
        const struct method *method;
        const struct field *field;
        const struct assembly *scope;
    };
    union { /* the canonical owner of that context */
        const struct type *context_type;
        const struct method *context_method;
    };
};

/* How far compiled code may rely on an assembly. */
enum origin {
    ORIGIN_HOME,       /* it is replaced together with the code */
    ORIGIN_FRAMEWORK,  /* it may be serviced, which keeps its public shape */
    ORIGIN_DEPENDENCY, /* it may change in any way, so code is tied to the build that is there */
};

/* How the build of a dependency is recognized. */
struct stamp {
    const struct method *method; /* that carries it; NULL if there is no way */
    uint32_t hash;
    assembly_set loads; /* what checking it loads */
};

/* The classes that training made, and that can be cast to some type. */
struct subtypes {
    uint32_t count;
    bool has_itself;
    const struct type *first[2];
};

struct lower_target {
    const struct target *machine;
    struct layouts *layouts;
    const void *context;
    enum origin (*origin_of)(const void *context, const struct assembly *assembly);
    /* Guesses, which affect only speed: whether a run loads this type, or calls this canonical
     * method, in any case. */
    bool (*expects_type)(const void *context, const struct type *type);
    bool (*expects_method)(const void *context, const struct method *method);
    const struct stamp *(*stamp_of)(const void *context, const struct assembly *dependency);
    /* Its counts and histograms; NULL if it has none. */
    const struct profile_entry *(*measures_of)(const void *context, const struct method *method);
    struct subtypes (*subtypes_of)(const void *context,
                                   const struct type *type); /* without tiers */
    const struct whole_program *whole_program; /* NULL if the code runs on the .NET runtime */
    bool has_no_tiers;                         /* so the JIT replaces nothing */
    bool binds_early;    /* a thread runs ahead, and does what methods need on entry */
    bool ignores_access; /* the IL may name what is private */
    /* Before its own code, `first_method` calls `called_first`, which takes one pointer. */
    const struct method *first_method, *called_first;
    bool is_program; /* the home assembly is the one with Main */
};

/* The hidden argument that the code of a canonical method takes. */
enum ir_context hidden_argument_of(const struct method *method);
/* NULL if the need names none. */
const struct field *need_field(const struct need *need);
const struct method *need_method(const struct need *need);
void need_spell(struct buffer *out, const struct need *need);
