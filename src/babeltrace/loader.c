#include "babeltrace/module.h"

#include "base/file.h"

#ifdef NETPGO_LIBRARIES
#include <dlfcn.h>

#define MODULE_FILE "babeltrace-plugin-nettrace.so"
#define INSTALLED "babeltrace2/plugins/" MODULE_FILE

/* The folder of the shared library that holds this code, or of the program. */
static char *own_folder(void)
{
    Dl_info info;
    bool is_shared = dladdr((void *)own_folder, &info) && strstr(info.dli_fname, "libnetpgo.so");
    AUTO_FREE char *path = host_realpath(is_shared ? info.dli_fname : "/proc/self/exe");
    return path_folder(path ? path : NETPGO_LIBRARIES "/.");
}

/* Beside a build, then beside an installed library or program, wherever that was moved. */
static char *find_module(void)
{
    static const char *const PLACES[] = {"plugins/" MODULE_FILE, INSTALLED,
                                         NETPGO_LIBRARIES_FROM_PROGRAM "/" INSTALLED};
    AUTO_FREE char *folder = own_folder();
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        AUTO_FREE char *path = str_format("%s/%s", folder, PLACES[i]);
        if (file_is_regular(path))
            return TAKE(path);
    }
    return str_copy(NETPGO_LIBRARIES "/" INSTALLED);
}

npgo_error *ctf_module_load(const struct ctf_module **module)
{
    AUTO_FREE char *path = find_module();
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    *module = handle ? dlsym(handle, "netpgo_ctf_module") : NULL;
    if (!*module)
        return error_new("CTF needs libbabeltrace2 and netpgo's plug-in for it: %s", dlerror());
    if (strcmp((*module)->version, NETPGO_VERSION) != 0)
        return error_new("%s is from netpgo %s. Install the one of this version", path,
                         (*module)->version);
    return NULL;
}
#else
npgo_error *ctf_module_load(const struct ctf_module **module)
{
    *module = NULL;
    return error_new("CTF takes Babeltrace 2, which only netpgo for Linux with glibc loads. "
                     "Run 'netpgo import' there, and use the store here");
}
#endif
