/* The C header of the exports. It declares each struct that they mention, laid out as .NET lays it
 * out, and asserts its size. */
#include "aot/native/exports.h"
#include "aot/native/foreign.h"
#include "types/spell.h"

#include <ctype.h>

enum { MOST_STRUCTS = 10000 };

struct header {
    struct program *program;
    struct arena arena;
    struct interner taken; /* the names of functions and structs */
    struct map names;      /* of structs, by type id */
    struct map defined, packed;
    VEC(const struct type *) structs;
    struct buffer forward, definitions, functions;
};

static void header_free(struct header *header)
{
    arena_free(&header->arena);
    interner_free(&header->taken);
    map_free(&header->names);
    map_free(&header->defined);
    map_free(&header->packed);
    vec_free(&header->structs);
    buffer_free(&header->forward);
    buffer_free(&header->definitions);
    buffer_free(&header->functions);
}

/* Of C or C++, and not of C#, unless written with an @. */
static bool is_keyword(const char *word)
{
    static const char KEYWORDS[] =
        " alignas alignof and asm auto bool break case catch char class compl const constexpr "
        "continue default delete do double else enum explicit export extern false float for friend "
        "goto if inline int long mutable namespace new not operator or private protected public "
        "register requires restrict return short signed sizeof static struct switch template this "
        "throw true try typedef typeid typename typeof union unsigned using virtual void volatile "
        "while xor ";
    AUTO_FREE char *spaced = str_format(" %s ", word);
    return strstr(KEYWORDS, spaced);
}

/* The field behind a property, "<Name>k__BackingField", goes by the property's name. */
static const char *identifier(struct header *header, const char *text)
{
    AUTO(buffer_free) struct buffer name = {0};
    size_t length = *text == '<' ? strcspn(++text, ">") : strlen(text);
    for (size_t i = 0; i < length; i++) {
        if (isalnum((unsigned char)text[i]) || text[i] == '_')
            buffer_u8(&name, text[i]);
        else if (i + 1 < length && isalnum((unsigned char)text[i + 1]))
            buffer_u8(&name, '_');
    }
    const char *made = buffer_string(&name);
    AUTO_FREE char *whole = str_format("%s%s%s", !*made || isdigit((unsigned char)*made) ? "_" : "",
                                       made, is_keyword(made) ? "_" : "");
    return arena_string(&header->arena, whole);
}

/* Numbers the name until the set does not have it. */
static const char *unique(struct interner *taken, const char *name)
{
    AUTO_FREE char *tried = str_copy(name);
    for (unsigned number = 2; interner_find(taken, tried, strlen(tried)); number++) {
        free(tried);
        tried = str_format("%s%u", name, number);
    }
    return interner_string(taken, interner_add_string(taken, tried));
}

static const char *struct_name(struct header *header, const struct type *type)
{
    if (!map_get(&header->names, type->id)) {
        AUTO_FREE char *spelled = type_text(type);
        const char *name = unique(&header->taken, identifier(header, spelled));
        *map_slot(&header->names, type->id) = (uintptr_t)name;
        buffer_format(&header->forward, "typedef struct %s %s;\n", name, name);
        vec_push(&header->structs, type);
    }
    return (const char *)map_get(&header->names, type->id);
}

static const char *base_name(struct header *header, const struct type *type)
{
    static const char *const NAMES[] = {
        [ELEMENT_VOID] = "void",   [ELEMENT_BOOLEAN] = "bool", [ELEMENT_CHAR] = "uint16_t",
        [ELEMENT_I1] = "int8_t",   [ELEMENT_U1] = "uint8_t",   [ELEMENT_I2] = "int16_t",
        [ELEMENT_U2] = "uint16_t", [ELEMENT_I4] = "int32_t",   [ELEMENT_U4] = "uint32_t",
        [ELEMENT_I8] = "int64_t",  [ELEMENT_U8] = "uint64_t",  [ELEMENT_R4] = "float",
        [ELEMENT_R8] = "double",   [ELEMENT_I] = "intptr_t",   [ELEMENT_U] = "uintptr_t",
    };
    if (!is_blittable(header->program->layouts, type, false) ||
        header->structs.count >= MOST_STRUCTS)
        return "void"; /* only pointers lead here */
    enum element storage = storage_of(type);
    return storage == ELEMENT_VALUETYPE ? struct_name(header, type) : NAMES[storage];
}

static void declare(struct header *header, const struct type *type, const char *declarator,
                    struct buffer *out);

/* `method` gives the parameters' names, unless it is NULL. */
static void declare_function(struct header *header, const struct signature *signature,
                             const struct method *method, const char *name, struct buffer *out)
{
    AUTO(buffer_free) struct buffer declarator = {0};
    AUTO(interner_free) struct interner taken = {0};
    buffer_format(&declarator, "%s(%s", name, signature->parameters->count ? "" : "void");
    for (uint32_t i = 0; i < signature->parameters->count; i++) {
        const struct metadata *file = method ? type_metadata(method->owner) : NULL;
        const char *parameter =
            file ? metadata_string(file, metadata_param(file, parameter_token(method, i + 1)).name)
                 : "";
        buffer_text(&declarator, i ? ", " : "");
        declare(header, signature->parameters->items[i],
                *parameter ? unique(&taken, identifier(header, parameter)) : "", &declarator);
    }
    buffer_u8(&declarator, ')');
    declare(header, signature->result, buffer_string(&declarator), out);
}

static void declare(struct header *header, const struct type *type, const char *declarator,
                    struct buffer *out)
{
    type = type_plain(type);
    if (type->kind == TYPE_POINTER || type->kind == TYPE_BYREF) {
        AUTO_FREE char *pointer = str_format("*%s", declarator);
        declare(header, type->element, pointer, out);
    } else if (type->kind != TYPE_FUNCTION_POINTER) {
        buffer_format(out, "%s%s%s", base_name(header, type), *declarator ? " " : "", declarator);
    } else if ((type->signature->header & SIGNATURE_KIND_MASK) == SIGNATURE_DEFAULT) {
        buffer_format(out, "void *%s", declarator); /* C cannot call a managed one */
    } else {
        AUTO_FREE char *pointer = str_format("(*%s)", declarator);
        declare_function(header, type->signature, NULL, pointer, out);
    }
}

struct member {
    const char *name;
    const struct type *type;
    uint32_t offset, size, alignment, count;
};

typedef VEC(struct member) member_vec;

/* A fixed buffer is a struct that declares only its first element. */
static struct member member_of(struct layouts *layouts, const struct field *field)
{
    const struct type *type = field->type;
    enum element storage = storage_of(type);
    if (storage != ELEMENT_VALUETYPE)
        return (struct member){field->name,           type, 0, storage_size(storage),
                               storage_size(storage), 1};
    const struct layout *layout = layout_of(layouts, type);
    const struct field *element = field_find(type, "FixedElementField", NULL);
    if (!element || !element->type->primitive)
        return (struct member){field->name, type, 0, layout->size, layout->alignment, 1};
    struct member member = member_of(layouts, element);
    member.name = field->name;
    member.count = layout->size / member.size;
    return member;
}

static void list_members(struct header *header, const struct type *type, member_vec *members)
{
    struct layouts *layouts = header->program->layouts;
    const struct layout *layout = layout_of(layouts, type);
    for (const struct field *field = NULL; (field = field_next_instance(type, field));) {
        struct member member = member_of(layouts, field);
        member.offset = layout_offset(layout, field);
        vec_push(members, member);
    }
    if (layout->repeats > 1 && members->count == 1)
        members->items[0].count = layout->repeats;
}

static bool is_as_in_c(const member_vec *members, const struct layout *layout)
{
    uint32_t end = 0, alignment = 1;
    VEC_EACH (member, members) {
        if (member->offset != align_up(end, member->alignment))
            return false;
        end = member->offset + member->size * member->count;
        alignment = MAX_OF(alignment, member->alignment);
    }
    return layout->size == align_up(end, alignment) && layout->alignment == alignment;
}

static void declare_member(struct header *header, const struct member *member,
                           struct interner *taken)
{
    const char *name = unique(taken, identifier(header, member->name));
    AUTO_FREE char *array = str_format("%s[%u]", name, member->count);
    declare(header, member->type, member->count > 1 ? array : name, &header->definitions);
    buffer_u8(&header->definitions, ';');
}

/* Filler takes the class of the register that its word travels in, so as not to change that. */
static void declare_filler(struct header *header, const struct ir_layout *layout, uint32_t size,
                           struct interner *taken)
{
    for (uint32_t at = 0, step; at < size; at += step) {
        bool is_float = layout->parts[0] && ir_is_float(layout->parts[at / WORD_SIZE]);
        step = layout->parts[0] ? MIN_OF(size - at, WORD_SIZE) : size;
        buffer_format(&header->definitions, "%s %s[%zu]; ", is_float ? "float" : "uint8_t",
                      unique(taken, "filler_"), step / (is_float ? sizeof(float) : 1));
    }
}

/* Each member lies in a packed struct of its own, after filler, and the structs overlap. */
static void declare_overlaid(struct header *header, const member_vec *members,
                             const struct type *type, struct interner *taken)
{
    const struct program *program = header->program;
    struct ir_layout layout = {layout_of(program->layouts, type)->size};
    program->target->convention->classify(program->target->runtime, program->layouts, type,
                                          &layout);
    struct buffer *out = &header->definitions;
    buffer_text(out, "    union {\n");
    VEC_EACH (member, members) {
        buffer_text(out, "        struct { ");
        declare_filler(header, &layout, member->offset, taken);
        declare_member(header, member, taken);
        buffer_text(out, " };\n");
    }
    buffer_text(out, "        struct { ");
    declare_filler(header, &layout, layout.size, taken);
    buffer_text(out, "};\n    };\n");
}

static void define_struct(struct header *header, const struct type *type)
{
    if ((*map_slot(&header->defined, type->id))++)
        return;
    AUTO_VEC member_vec members = {0};
    AUTO(interner_free) struct interner taken = {0};
    list_members(header, type, &members);
    VEC_EACH (member, &members) {
        if (storage_of(member->type) == ELEMENT_VALUETYPE)
            define_struct(header, member->type);
        if (map_get(&header->packed, member->type->id))
            member->alignment = 1;
    }

    struct buffer *out = &header->definitions;
    const struct layout *layout = layout_of(header->program->layouts, type);
    const char *name = struct_name(header, type);
    if (is_as_in_c(&members, layout)) {
        buffer_format(out, "struct %s {\n", name);
        VEC_EACH (member, &members) {
            buffer_text(out, "    ");
            declare_member(header, member, &taken);
            buffer_u8(out, '\n');
        }
        buffer_text(out, "};\n");
    } else {
        *map_slot(&header->packed, type->id) = true;
        buffer_format(out, "#pragma pack(push, 1)\nstruct %s {\n", name);
        declare_overlaid(header, &members, type, &taken);
        buffer_text(out, "};\n#pragma pack(pop)\n");
    }
    buffer_format(out, "static_assert(sizeof(%s) == %u, \"its size in .NET\");\n\n", name,
                  layout->size);
}

static void assemble(struct header *header, const char *title, struct buffer *out)
{
    const char *name = identifier(header, title);
    AUTO_FREE char *guard = str_format("NETPGO_EXPORTS_%s_H", name);
    for (char *at = guard; *at; at++)
        *at = (char)toupper(*at);
    buffer_format(out,
                  "/* The exports of %s. Written by netpgo aot --native. */\n"
                  "#ifndef %s\n#define %s\n\n"
                  "#include <assert.h>\n#include <stdbool.h>\n#include <stdint.h>\n\n"
                  "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
                  "%s%s%s%s\n"
                  "#ifdef __cplusplus\n}\n#endif\n#endif\n",
                  name, guard, guard, buffer_string(&header->forward),
                  header->forward.size ? "\n" : "", buffer_string(&header->definitions),
                  buffer_string(&header->functions));
}

npgo_error *header_write(const struct exports *exports, struct program *program, const char *title,
                         struct buffer *out)
{
    AUTO(header_free) struct header header = {program};
    VEC_EACH (export, &exports->list)
        interner_add_string(&header.taken, export->name);
    VEC_EACH (export, &exports->list) {
        if (export->is_main)
            continue;
        if (strcmp(identifier(&header, export->name), export->name) != 0)
            return error_new("a header cannot declare the export '%s', which is no name in C",
                             export->name);
        declare_function(&header, method_signature(export->method), export->method, export->name,
                         &header.functions);
        buffer_text(&header.functions, ";\n");
    }
    for (size_t i = 0; i < header.structs.count; i++)
        define_struct(&header, header.structs.items[i]);
    assemble(&header, title, out);
    return NULL;
}
