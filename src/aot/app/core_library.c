/* CoreLib is compiled where trimming has left it without code. It then needs care that no other
 * assembly does, because parts of it are the runtime's own. */
#include "aot/app/compilation.h"
#include "metadata/body.h"
#include "metadata/il.h"

#define SERVICES "System.Runtime.CompilerServices"

/* That is how CoreLib has the JIT put an intrinsic's real code in its body. */
static bool is_intrinsic_that_calls_itself(const struct metadata *file, uint32_t token)
{
    struct il_body body;
    if (!metadata_find_attribute(file, token, SERVICES, "IntrinsicAttribute") ||
        !metadata_body(file, token, &body))
        return false;
    struct il_instruction each = {0};
    while (each.next < body.code.size && il_decode(body.code, each.next, &each)) {
        if (each.opcode == IL_CALL && (uint32_t)each.operand == token)
            return true;
    }
    return false;
}

const char *core_library_refusal(const struct method *method)
{
    if (type_assembly(method->owner) != assembly_core(method->owner->system))
        return NULL;
    const struct metadata *file = type_metadata(method->owner);
    uint32_t token = method_token(method);
    bool is_bypassed =
        metadata_find_attribute(file, token, "System.Runtime", "BypassReadyToRunAttribute");
    return is_bypassed || is_intrinsic_that_calls_itself(file, token)
               ? "the runtime supplies its body"
               : NULL;
}

/* No profile has the helpers that our code calls where the JIT's does without, nor what runs after
 * a trace has ended. */
void core_library_mark(const struct marker *marker, const struct assembly *core)
{
    static const char *const HELPERS[] = {
        "CastHelpers",    "GenericsHelpers",          "InitHelpers",
        "StaticsHelpers", "MethodTableAuxiliaryData", "VirtualDispatchHelpers"};
    static const char *const AT_EXIT[][3] = {
        {"System", "GC", "RunFinalizers"},
        {"System", "AppContext", "OnProcessExit"},
        {"System", "AppDomain", "OnProcessExit"},
        {"System.Runtime.Loader", "AssemblyLoadContext", "OnProcessExit"},
    };
    for (size_t i = 0; i < COUNT_OF(HELPERS); i++)
        mark_methods(marker, type_find(core, SERVICES, HELPERS[i]), NULL,
                     "is a helper of the runtime");
    for (size_t i = 0; i < COUNT_OF(AT_EXIT); i++)
        mark_methods(marker, type_find(core, AT_EXIT[i][0], AT_EXIT[i][1]), AT_EXIT[i][2],
                     "runs at exit");
}
