/* CoreLib is compiled where trimming has left it without code. It then needs care that no other
 * assembly does, because parts of it are the runtime's own. */
#include "aot/app/compilation.h"

#define SERVICES "System.Runtime.CompilerServices"
#define TRACING "System.Diagnostics.Tracing"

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
        {"System.Runtime.InteropServices", "GCHandle", "InternalFree"},
        {TRACING, "EventListener", "DisposeOnShutdown"},
        {TRACING, "EventSource", "Dispose"},
        {TRACING, "EventProvider", "Dispose"},
        {TRACING, "EventProviderImpl", "Disable"},
        {TRACING, "EventProviderImpl", "Unregister"},
        {TRACING, "EventPipeEventProvider", "Unregister"},
    };
    for (size_t i = 0; i < COUNT_OF(HELPERS); i++)
        mark_methods(marker, type_find(core, SERVICES, HELPERS[i]), NULL,
                     "is a helper of the runtime");
    for (size_t i = 0; i < COUNT_OF(AT_EXIT); i++)
        mark_methods(marker, type_find(core, AT_EXIT[i][0], AT_EXIT[i][1]), AT_EXIT[i][2],
                     "runs at exit");
}
