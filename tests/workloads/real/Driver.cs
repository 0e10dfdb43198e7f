// What the programs in this folder share. Each is built with this file, and drives one library from
// NuGet: `PROGRAM SEED` makes an input from the seed and prints what the library makes of
// it. `PROGRAM SEED warm` repeats that for tests/bench/bench_warm.py.
using System;
using System.Diagnostics;
using System.Runtime;

static class Driver
{
    static readonly string[] Words =
        ["amber", "birch", "cedar", "delta", "ember", "fjord", "größe", "heron", "islet", "日本"];

    public static string Word(this Random random) => Words[random.Next(Words.Length)];

    public static string Name(this Random random) => $"n{random.Next(100000)}";

    static void Main(string[] arguments)
    {
        int seed = int.Parse(arguments[0]);
        if (arguments.Length == 1)
            Console.Out.Write(Workload.Run(new Random(seed)));
        else
            Serve(seed);
    }

    static double ProcessorSeconds(int seed, int rounds)
    {
        TimeSpan start = Environment.CpuUsage.TotalTime;
        for (int round = 0; round < rounds; round++)
            Workload.Run(new Random(seed));
        return (Environment.CpuUsage.TotalTime - start).TotalSeconds;
    }

    // Prints the processor time that tiering took to end, and then that of as many rounds as each
    // line of input asks for. A method that runs once a round moves up a tier after 30 of them.
    static void Serve(int seed)
    {
        var quiet = Stopwatch.StartNew();
        TimeSpan settled = default;
        for (long compiled = 0, rounds = 0; rounds < 80 || quiet.ElapsedMilliseconds < 1000; rounds += 5)
        {
            ProcessorSeconds(seed, 5);
            if (JitInfo.GetCompiledMethodCount() < compiled + 5)
                continue;
            (compiled, rounds, settled) = (JitInfo.GetCompiledMethodCount(), 0, Environment.CpuUsage.TotalTime);
            quiet.Restart();
        }
        Console.WriteLine(settled.TotalSeconds);
        while (Console.ReadLine() is string rounds)
            Console.WriteLine(ProcessorSeconds(seed, int.Parse(rounds)));
    }
}
