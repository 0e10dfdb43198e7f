// A startup hook that pauses after each load of an assembly, so that the thread which runs ahead does
// all that it may. It ends the process if that thread loads an assembly or meets an exception.
using System;
using System.Threading;

class StartupHook
{
    static void Refuse(object what)
    {
        if (Thread.CurrentThread.Name == "netpgo ahead")
            Environment.FailFast($"ahead of the app: {what}");
    }

    static void OnLoad(object? sender, AssemblyLoadEventArgs load)
    {
        Refuse(load.LoadedAssembly);
        // Behind the thread's own handler.
        AppDomain.CurrentDomain.AssemblyLoad -= OnLoad;
        AppDomain.CurrentDomain.AssemblyLoad += OnLoad;
        Thread.Sleep(15);
    }

    public static void Initialize()
    {
        Refuse("");
        Thread.Sleep(0);
        AppDomain.CurrentDomain.AssemblyLoad += OnLoad;
        AppDomain.CurrentDomain.FirstChanceException += (_, thrown) => Refuse(thrown.Exception.GetType());
    }
}
