#include "aot/native/exports.h"

#include "aot/native/foreign.h"
#include "base/text.h"
#include "types/spell.h"

#include <ctype.h>

struct finder {
    struct exports *exports;
    struct program *program;
    const struct assembly *assembly;
    const struct metadata *file;
};

void exports_free(struct exports *exports)
{
    vec_free(&exports->list);
    interner_free(&exports->names);
}

static const struct method *defined_method(const struct finder *finder, uint32_t token)
{
    return resolve_method(finder->assembly, token, NULL);
}

static npgo_error *check_callable(struct program *program, const struct method *method)
{
    const struct signature *signature = method_signature(method);
    if (!signature || signature->header != SIGNATURE_DEFAULT || type_arity(method->owner))
        return error_new("C can call only static methods that are not generic");
    for (uint32_t i = 0; i <= signature->parameters->count; i++) {
        const struct type *type = i ? signature->parameters->items[i - 1] : signature->result;
        if (is_blittable(program->layouts, type->kind == TYPE_BYREF ? type->element : type, false))
            continue;
        AUTO_FREE char *name = type_text(type);
        return error_new("C has no form for %s. Use numbers, pointers and structs of those", name);
    }
    return NULL;
}

static npgo_error *check_and_add(const struct finder *finder, struct export export,
                                 const char *cause)
{
    struct exports *exports = finder->exports;
    struct worker *worker = finder->program->workers;
    if (!export.is_main)
        TRY(check_callable(finder->program, export.method));
    if (!*export.name)
        return error_new("its name in C is empty");
    uint32_t id = interner_add_string(&exports->names, export.name);
    if (id <= exports->list.count) {
        AUTO_FREE char *other = method_text(exports->list.items[id - 1].method);
        return error_new("'%s' is already the name of %s", export.name, other);
    }
    struct atom *atom =
        export.is_main ? main_atom(worker, export.method) : entry_atom(worker, export.method);
    if (atom->symbol.exported)
        return error_new("it is already exported as '%s'", atom->symbol.name);
    atom->symbol.name = export.name = interner_string(&exports->names, id);
    atom->symbol.exported = true;
    vec_push(&exports->list, export);
    program_mark(finder->program, atom, 0, cause);
    return NULL;
}

static npgo_error *add(const struct finder *finder, struct export export, const char *cause)
{
    if (!export.method)
        return error_new("%s: the metadata of an exported method is malformed", finder->file->path);
    npgo_error *error = check_and_add(finder, export, cause);
    AUTO_FREE char *name = error ? method_text(export.method) : NULL;
    return error ? error_within(error, "cannot export %s", name) : NULL;
}

/* A string in an attribute's value; a null one has no data. */
static struct bytes read_text(struct cursor *in)
{
    enum { NULL_STRING = 0xFF };
    struct cursor ahead = *in;
    if (cursor_u8(&ahead) != NULL_STRING)
        return cursor_bytes(in, cursor_compressed(in));
    *in = ahead;
    return (struct bytes){0};
}

/* The attribute has two fields: EntryPoint, and an array of types. */
static struct bytes entry_point_of(const struct metadata *file, uint32_t attribute)
{
    struct cursor in =
        cursor_over(metadata_blob(file, metadata_custom_attribute(file, attribute).value), 0);
    cursor_u16(&in);
    for (unsigned left = cursor_u16(&in); left && cursor_ok(&in); left--) {
        cursor_u8(&in);
        bool is_array = cursor_u8(&in) == ELEMENT_SZARRAY;
        cursor_skip(&in, is_array);
        read_text(&in);
        if (!is_array)
            return read_text(&in);
        for (int32_t count = (int32_t)cursor_u32(&in); count > 0 && cursor_ok(&in); count--)
            read_text(&in);
    }
    return (struct bytes){0};
}

static npgo_error *add_attributed(const struct finder *finder)
{
    struct token_range methods = metadata_all(finder->file, TABLE_METHOD_DEF);
    for (uint32_t token = methods.first; token < methods.end; token++) {
        uint32_t attribute = unmanaged_callers_only(finder->file, token);
        struct bytes text = attribute ? entry_point_of(finder->file, attribute) : (struct bytes){0};
        if (!text.data)
            continue;
        AUTO_FREE char *name = str_format("%.*s", (int)text.size, (const char *)text.data);
        TRY(add(finder, (struct export){name, defined_method(finder, token)}, "is an export"));
    }
    return NULL;
}

static void drop_spaces(char *text)
{
    for (const char *from = text; (*text = *from); from++)
        text += !isspace((unsigned char)*from);
}

/* `wanted` has no spaces, and may leave out the parameters. */
static bool is_named(const struct method *method, const char *wanted)
{
    AUTO_FREE char *name = method ? method_text(method) : NULL;
    if (!name)
        return false;
    drop_spaces(name);
    for (char *at = name; (at = strchr(at, '+')) && !strchr(wanted, '+');)
        *at = '.';
    size_t length = strlen(wanted);
    return !strncmp(name, wanted, length) && (!name[length] || name[length] == '(');
}

static npgo_error *find_named(const struct finder *finder, const char *wanted,
                              const struct method **found)
{
    AUTO_FREE char *path = str_format("%.*s", (int)strcspn(wanted, "("), wanted);
    const char *simple_name = strrchr(path, '.') ? strrchr(path, '.') + 1 : path;
    struct token_range methods = metadata_all(finder->file, TABLE_METHOD_DEF);
    *found = NULL;
    for (uint32_t token = methods.first; token < methods.end; token++) {
        if (strcmp(metadata_name_of(finder->file, token), simple_name) != 0 ||
            !is_named(defined_method(finder, token), wanted))
            continue;
        if (*found) {
            AUTO_FREE char *example = method_text(*found);
            return error_new("%s is overloaded. Add its parameters, as in %s", wanted, example);
        }
        *found = defined_method(finder, token);
    }
    return *found ? NULL
                  : error_new("%s has no method %s. Write Namespace.Type.Method",
                              finder->file->name, wanted);
}

/* Method, or Method = name. */
static npgo_error *add_line(const struct finder *finder, char *line)
{
    line[strcspn(line, "#")] = 0;
    drop_spaces(line);
    if (!*line)
        return NULL;
    const char *wanted = strsep(&line, "=");
    const struct method *method;
    TRY(find_named(finder, wanted, &method));
    AUTO_FREE char *derived = str_format("%.*s", (int)strcspn(wanted, "("), wanted);
    for (char *at = derived; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    return add(finder, (struct export){line ? line : derived, method}, "is in the roots file");
}

static npgo_error *add_listed(const struct finder *finder, const char *path)
{
    AUTO_FREE char *text = NULL;
    TRY(text_read_file(path, &text));
    unsigned number = 1;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")); number++)
        TRY(error_within(add_line(finder, line), "%s, line %u", path, number));
    return NULL;
}

npgo_error *exports_mark(struct exports *exports, struct program *program,
                         const struct assembly *assembly, const char *roots)
{
    struct finder finder = {exports, program, assembly, assembly_metadata(assembly)};
    uint32_t main = finder.file->pe.cli.entry_point;
    if (metadata_has(finder.file, TABLE_METHOD_DEF, main))
        TRY(add(&finder, (struct export){"main", defined_method(&finder, main), true},
                "is the entry point"));
    TRY(add_attributed(&finder));
    if (roots)
        TRY(add_listed(&finder, roots));
    if (!exports->list.count)
        return error_new("%s exports nothing. Give a method [UnmanagedCallersOnly(EntryPoint = "
                         "\"name\")], or name it in a file with --roots",
                         finder.file->path);
    return NULL;
}
