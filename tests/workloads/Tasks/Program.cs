// Plain methods that return tasks, between async ones of the app's and of the framework's.
using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Compression;
using System.IO.Pipelines;
using System.Linq;
using System.Text.Json;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;

record struct Point(int X, double Y, string Name);

interface ISource<T> { ValueTask<T> Next(T seed); }

struct Doubler : ISource<Point>
{
    public async ValueTask<Point> Next(Point seed) { await Task.Yield(); return seed with { X = seed.X * 2 }; }
}

class Echo<T> : ISource<T> { public virtual ValueTask<T> Next(T seed) => new(seed); }

// The framework's async methods await these overrides.
class SlowStream(byte[] bytes) : MemoryStream(bytes)
{
    public override ValueTask<int> ReadAsync(Memory<byte> into, CancellationToken token = default) =>
        new(Task.Run(() => Read(into.Span[..Math.Min(into.Length, 3)])));
}

static class Program
{
    static readonly AsyncLocal<string> Ambient = new();

    static async Task<T> Later<T>(T value) { await Task.Delay(1); return value; }
    static Task<T> Forwards<T>(T value) => Later(value);
    static Task<int> Fails() => throw new InvalidOperationException("at once");
    static T Through<T, S>(S source, T seed) where S : ISource<T> => source.Next(seed).AsTask().Result;

    static async Task<string> Awaits()
    {
        Ambient.Value = "kept";
        string text = $"{await Forwards(new Point(1, 2, "p"))} {await Forwards("s")} {await new Echo<long>().Next(3)}";
        try { await Fails(); }
        catch (InvalidOperationException thrown) { text += $" {thrown.Message} {Ambient.Value}"; }
        return text;
    }

    static string Delegates()
    {
        Func<string, Task<string>> later = Later;
        Func<Point, ValueTask<Point>> next = new Doubler().Next;
        return $"{later("d").Result} {next(new(4, 5, "n")).AsTask().Result}";
    }

    static string Reads() => new StreamReader(new SlowStream("one\ntwo"u8.ToArray())).ReadToEndAsync().Result.Replace('\n', ' ');

    static string Parses() =>
        $"{JsonSerializer.DeserializeAsync<Point[]>(new SlowStream("[{\"X\":7}]"u8.ToArray())).AsTask().Result![0]}";

    static string Compresses()
    {
        var packed = new MemoryStream();
        using (var zip = new GZipStream(packed, CompressionMode.Compress, leaveOpen: true))
            zip.WriteAsync(new byte[5000]).AsTask().Wait();
        var unpacked = new MemoryStream();
        new GZipStream(new SlowStream(packed.ToArray()), CompressionMode.Decompress).CopyToAsync(unpacked).Wait();
        return $"{unpacked.Length}";
    }

    static string Queues()
    {
        var channel = Channel.CreateBounded<Point>(1);
        ValueTask<List<int>> read = channel.Reader.ReadAllAsync().Select(point => point.X).ToListAsync();
        for (int i = 0; i < 5; i++)
            channel.Writer.WriteAsync(new(i, 0, "")).AsTask().Wait();
        channel.Writer.Complete();
        return string.Join(",", read.AsTask().Result);
    }

    static string Pipes() => $"{PipeReader.Create(new SlowStream(new byte[9])).ReadAtLeastAsync(9).AsTask().Result.Buffer.Length}";

    static string Cancels()
    {
        Task waiting = new SemaphoreSlim(0).WaitAsync(new CancellationTokenSource(1).Token);
        return $"{Task.WhenAny(waiting).Result.Status}";
    }

    static void Main()
    {
        Console.WriteLine(Awaits().Result);
        Console.WriteLine(Through(new Doubler(), new Point(2, 3, "t")));
        Console.WriteLine(Through<string, ISource<string>>(new Echo<string>(), "shared"));
        foreach (Func<string> each in new[] { Delegates, Reads, Parses, Compresses, Queues, Pipes, Cancels })
            Console.WriteLine(each());
    }
}
