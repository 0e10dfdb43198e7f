// Aborts its thread inside the method that the argument names. The runtime throws again after each
// catch, so every handler around it runs.
using System;
using System.Runtime;
using System.Threading;

static class Program
{
    static volatile bool isSpinning;
    static string log = "";

    static void InFinally()
    {
        try { while (true) isSpinning = true; }
        catch { log += "inner "; }
        finally { log += "outer"; }
    }

    static void InCatch()
    {
        try
        {
            try { while (true) isSpinning = true; }
            catch { log += "inner "; }
        }
        catch { log += "outer"; }
        log += "unreached";
    }

    static void Main(string[] arguments)
    {
        var source = new CancellationTokenSource();
        new Thread(() => { SpinWait.SpinUntil(() => isSpinning); source.Cancel(); }).Start();
#pragma warning disable SYSLIB0046 // it is the only way left to abort a thread
        try { ControlledExecution.Run(arguments[0] == "finally" ? InFinally : InCatch, source.Token); }
        catch (OperationCanceledException) { Console.WriteLine(log); }
    }
}
