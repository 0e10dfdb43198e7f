// Work whose cost is known, or that `perf` can measure. Each runs a fixed number of rounds.
using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

sealed class Node { public long A = 1, B = 2, C = 3; }

static class Known
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;
    static object? kept;
    static ulong sink;

    public static void Run(string kind, int rounds)
    {
        if (kind == "compress") Compress(rounds);
        else if (kind == "allocate") Allocate(rounds);
        else if (kind == "async") Task.WaitAll(Enumerable.Range(0, 4).Select(_ => Pipe(rounds)).ToArray());
        else if (kind == "threads") Threads(rounds);
        else if (kind == "locks") Locks();
    }

    [MethodImpl(Apart)]
    static void Hash(int steps)
    {
        ulong value = sink;
        for (int i = 0; i < steps; i++) value = (value ^ value >> 29) * 0xBF58476D1CE4E5B9 + 1;
        sink = value;
    }

    [MethodImpl(Apart)]
    static void Divide(int steps)
    {
        ulong value = sink | 1;
        for (int i = 0; i < steps; i++) value = ulong.MaxValue / (value % 1000 + 3) + (ulong)i;
        sink = value;
    }

    static void Compress(int rounds)
    {
        Random random = new(1);
        byte[] text = Enumerable.Range(0, 1 << 18).Select(_ => (byte)random.Next(16)).ToArray();
        for (int round = 0; round < rounds; round++)
        {
            using (GZipStream zip = new(Stream.Null, CompressionLevel.Optimal)) zip.Write(text);
            Hash(random.Next(2_000_000));
        }
    }

    [MethodImpl(Apart)] static void MakeNode() => kept = new Node();
    [MethodImpl(Apart)] static void MakeBytes(int size) => kept = new byte[size];
    [MethodImpl(Apart)] static void MakeLarge() => kept = new long[20_000];

    // Prints the bytes of each type, going by the sizes of objects in a 64-bit runtime.
    [MethodImpl(Apart)]
    static void Allocate(int rounds)
    {
        long nodes = 0, bytes = 0, large = 0;
        ulong random = 1;
        for (long i = 0; i < rounds * 100_000L; i++)
        {
            random = random * 6364136223846793005 + 1442695040888963407;
            int pick = (int)(random >> 50), size = 8 * (int)(random >> 40 & 31);
            if (pick < 2) { MakeLarge(); large += 160_024; }
            else if (pick < 4000) { MakeBytes(size); bytes += size + 24; }
            else { MakeNode(); nodes += 40; }
        }
        Console.WriteLine($"Node {nodes}\nSystem.Byte[] {bytes}\nSystem.Int64[] {large}");
    }

    static async Task Pipe(int rounds)
    {
        using FileStream file = new(Path.GetTempFileName(), FileMode.Create, FileAccess.ReadWrite, FileShare.None, 0,
            FileOptions.Asynchronous | FileOptions.DeleteOnClose);
        byte[] block = new byte[4096];
        for (int i = 0; i < rounds * 100; i++)
        {
            file.Position = 0;
            await file.WriteAsync(block);
            file.Position = 0;
            await file.ReadExactlyAsync(block);
            Hash(10_000);
        }
    }

    static void Threads(int rounds)
    {
        List<Thread> threads = new();
        for (int i = 0; i < 16; i++)
        {
            Action<int> work = i % 4 == 0 ? Divide : Hash;
            threads.Add(new(() => { for (int round = 0; round < rounds; round++) work(250_000); }));
        }
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
    }

    [MethodImpl(Apart)]
    static void Contend(object gate) { lock (gate) sink++; }

    static void Locks()
    {
        object gate = new();
        Thread waiter = new(() => Contend(gate));
        lock (gate)
        {
            waiter.Start();
            while (Monitor.LockContentionCount == 0 && (waiter.ThreadState & ThreadState.WaitSleepJoin) == 0) Thread.Sleep(1);
            Thread.Sleep(200);
        }
        waiter.Join();
    }
}
