// What the programs in this folder share. Each is built with this file, and drives one library from
// NuGet: `PROGRAM SEED [SECONDS]` makes an input from the seed and prints what the library makes of
// it. With SECONDS it warms up for that long, then prints the time of its fastest round.
using System;
using System.Diagnostics;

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
        {
            Console.Out.Write(Workload.Run(new Random(seed)));
            return;
        }
        var warmUp = TimeSpan.FromSeconds(int.Parse(arguments[1]));
        var fastest = TimeSpan.MaxValue;
        for (var clock = Stopwatch.StartNew(); clock.Elapsed < warmUp * 1.25;)
        {
            TimeSpan start = clock.Elapsed;
            for (int round = 0; round < 10; round++)
                Workload.Run(new Random(seed));
            if (start > warmUp && clock.Elapsed - start < fastest)
                fastest = clock.Elapsed - start;
        }
        Console.WriteLine(fastest.TotalSeconds);
    }
}
