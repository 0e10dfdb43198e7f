// An app that does, for each of its arguments, one of the things that make an app hard to run twice.
using System;
using System.Diagnostics;
using System.IO;
using System.Linq.Expressions;
using System.Runtime.CompilerServices;
using System.Threading;

static class Chores
{
    static string Beside(string name) => Path.Combine(AppContext.BaseDirectory, name);

    static void Scribble()
    {
        File.AppendAllText(Beside("added.txt"), "a secret");
        File.AppendAllText(Beside("changed.txt"), "a secret");
        File.Delete(Beside("removed.txt"));
    }

    static void Chatter() =>
        Console.WriteLine($"{DateTime.Now:O} {Guid.NewGuid():N} in {AppContext.BaseDirectory}");

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static int Emit() => Expression.Lambda<Func<int>>(Expression.Constant(1)).Compile()();

    // Small enough for the optimising JIT to inline, and too large for us.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static int Mix(int x) => (x * 31 + 7) * (x ^ 0x55) - (x >> 3) * (x + 1000) + (x & 77);

    static void Hoard()
    {
        byte[] hoard = new byte[200 << 20];
        Array.Fill(hoard, (byte)1);
    }

    static void Main(string[] chores)
    {
        foreach (string chore in chores)
        {
            switch (chore)
            {
                case "log-input": File.AppendAllText("runs.log", Console.In.ReadToEnd() + "\n"); break;
                case "scribble": Scribble(); break;
                case "chatter": Chatter(); break;
                case "use-templates":
                    Console.WriteLine(Directory.Exists(Beside("../templates")) ? "rendered" : "skipped");
                    break;
                case "emit": Console.WriteLine(Emit()); break;
                case "mix": Console.WriteLine(Mix(chores.Length)); break;
                case "hoard": Hoard(); break;
                case "nap": Thread.Sleep(700); break;
                case "throw": throw new InvalidOperationException("on purpose");
                case "fail-fast": Environment.FailFast("on purpose"); break;
                case "kill": Process.GetCurrentProcess().Kill(); break;
                case "throw-at-exit":
                    AppDomain.CurrentDomain.ProcessExit += (_, _) => throw new Exception("on purpose");
                    break;
            }
        }
    }
}
