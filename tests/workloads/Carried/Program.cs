// Prints all that an assembly finds by an address in its own file, which must survive a move.
using System;
using System.Diagnostics;
using System.IO;
using System.Reflection;

[assembly: AssemblyFileVersion("4.3.2.1")]

static class Program
{
    static ReadOnlySpan<long> Primes => [2, 3, 5, 7, 11];

    static void Main()
    {
        Assembly own = typeof(Program).Assembly;
        Console.WriteLine(Primes[^1]);
        Console.WriteLine(new StreamReader(own.GetManifestResourceStream("note")!).ReadLine());
        Console.WriteLine(new StackFrame(0, needFileInfo: true).GetFileLineNumber());
        Console.WriteLine(Convert.ToHexString(typeof(Program).GetMethod(nameof(One))!.GetMethodBody()!.GetILAsByteArray()!));
        if (OperatingSystem.IsLinux())
            Console.WriteLine(Array.Exists(File.ReadAllLines("/proc/self/maps"), line => line.Contains("r-xp") && line.EndsWith("Carried.dll")) ? "mapped" : "copied");
    }

    public static int One() => 1;
}
