// plugin_host PLUGIN...: loads each in a context of its own, and calls all of its Plugin's methods.
using System.Reflection;
using System.Runtime.Loader;

foreach (string path in args)
{
    Assembly plugin = new AssemblyLoadContext(path).LoadFromAssemblyPath(path);
    foreach (MethodInfo method in plugin.GetType("Plugin")!.GetMethods(BindingFlags.Public | BindingFlags.Static))
        method.Invoke(null, null);
}
