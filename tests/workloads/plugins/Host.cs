// Runs each plugins/NAME/NAME.dll in a load context of its own, which shares only the contract.
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.Loader;

foreach (string folder in Directory.GetDirectories(Path.Combine(AppContext.BaseDirectory, "plugins")).Order())
{
    Assembly assembly = new Context(folder).LoadFromAssemblyName(new(Path.GetFileName(folder)));
    var plugin = (IPlugin)assembly.CreateInstance("Plugin")!;
    Console.WriteLine(plugin.Describe(new Reading(3, 1.5)));
}

sealed class Context(string folder) : AssemblyLoadContext
{
    protected override Assembly? Load(AssemblyName name)
    {
        string path = Path.Combine(folder, name.Name + ".dll");
        return name.Name != "Contract" && File.Exists(path) ? LoadFromAssemblyPath(path) : null;
    }
}
