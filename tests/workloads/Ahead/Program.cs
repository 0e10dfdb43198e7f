// Prints all that a thread which runs ahead could disturb. It first waits for as many milliseconds
// as it is told, and then runs the classes of the hub that it is given.
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.Loader;
using System.Threading;

static class Program
{
    static bool IsOurs(Assembly assembly) => assembly.GetName().Name!.Split('.')[0] is not ("System" or "Microsoft");

    static void Main(string[] arguments)
    {
        int main = Environment.CurrentManagedThreadId;
        Console.Write($"{main} ");
        AppDomain.CurrentDomain.AssemblyLoad += (_, load) =>
        {
            if (IsOurs(load.LoadedAssembly) || Environment.CurrentManagedThreadId != main)
                Console.Write($"[load {load.LoadedAssembly.GetName().Name} {Environment.CurrentManagedThreadId}]");
        };
        AppDomain.CurrentDomain.FirstChanceException += (_, thrown) => Console.Write($"[{thrown.Exception.GetType()}]");
        AssemblyLoadContext.Default.Resolving += (context, name) =>
        {
            Console.Write($"[resolve {name.Name} {Environment.CurrentManagedThreadId}]");
            string folder = Path.GetDirectoryName(typeof(Program).Assembly.Location)!;
            return context.LoadFromAssemblyPath(Path.Combine(folder, "elsewhere", name.Name + ".dll"));
        };
        Assembly hub = Assembly.Load("Hub");
        Assembly.Load("Middle");
        Thread.Sleep(int.Parse(arguments[0]));
        foreach (string name in arguments[1..])
        {
            Console.Write($"{name}: ");
            Console.Write(hub.GetType($"Hub.{name}")!.GetMethod("Run")!.CreateDelegate<Func<int>>()());
            var loaded = AppDomain.CurrentDomain.GetAssemblies().Where(IsOurs);
            Console.WriteLine($" {string.Join(',', loaded.Select(each => each.GetName().Name))}");
        }
    }
}
