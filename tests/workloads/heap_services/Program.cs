// Parts of the framework that lean on the runtime's clocks, locks and knowledge of types.
#define DEBUG
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Immutable;
using System.Diagnostics;
using System.IO;
using System.Numerics;
using System.Text.RegularExpressions;
using System.Threading;

struct Inheriting(int number, string text)
{
    public override bool Equals(object? other) => base.Equals(other);
    public override int GetHashCode() => base.GetHashCode();
    public override string ToString() => text + number;
}

static class Program
{
    static void Say(params object?[] values) => Console.WriteLine(string.Join(" | ", values));

    static void Types(object number)
    {
        Array numbers = new int[] { 5, 0 };
        numbers.SetValue(3, 1);
        Array.Sort(numbers);
        Say(numbers.GetValue(0), Convert.ToDouble(number), Tuple.Create(1, "a"), (Half)1.5);
        Say(Enum.Parse<DayOfWeek>("Monday"), Enum.GetValues<DayOfWeek>()[^1], Enum.ToObject(typeof(FileAccess), 3));
        foreach (Type type in new[] { number.GetType(), typeof(int?), typeof(Span<int>), typeof(DayOfWeek), typeof(Lazy<>), typeof(int[,]) })
            Say(type, type.Name, type.IsPrimitive, type.IsValueType, type.IsEnum, type.IsArray, type.IsGenericType,
                type.IsGenericTypeDefinition, type.IsByRefLike, Type.GetTypeCode(type), type.IsInstanceOfType(number));
        Inheriting a = new(1, "x" + number), b = new(1, "x" + number);
        Say(a.Equals(b), a.GetHashCode() == b.GetHashCode(), a.Equals(new Inheriting(2, "x" + number)));
    }

    static void Threads()
    {
        Lock own = new();
        object plain = new();
        lock (own)
        lock (plain)
        lock (plain)
            Say(own.IsHeldByCurrentThread, Monitor.Wait(plain, 1), Monitor.IsEntered(plain), Monitor.TryEnter("literal"));
        Say(own.IsHeldByCurrentThread, Monitor.IsEntered(plain), new Lazy<string>(() => "late").Value);
        try { Say(Monitor.TryEnter(plain, -5)); }
        catch (ArgumentOutOfRangeException) { Say("a bad timeout", Monitor.IsEntered(plain)); }
        foreach (bool wipes in new[] { false, true })
        {
            int[] rented = System.Buffers.ArrayPool<int>.Shared.Rent(16);
            rented[15] = 7;
            System.Buffers.ArrayPool<int>.Shared.Return(rented, wipes);
            Say(rented[15]);
        }
        ConcurrentDictionary<string, int> table = new() { ["a"] = 1 };
        Say(table.GetOrAdd("a", 2), new ConcurrentQueue<int>([1, 2]).Count, new Hashtable { [1] = 2 }[1]);
    }

    static void Outside()
    {
        long start = Environment.TickCount64;
        Stopwatch watch = Stopwatch.StartNew();
        Thread.Sleep(30);
        Say(watch.ElapsedMilliseconds >= 30, Environment.TickCount64 > start, DateTime.UtcNow.Year, Environment.ProcessorCount > 0);
        Say(Environment.GetEnvironmentVariable("PATH"), Environment.GetEnvironmentVariable("NO SUCH NAME") == null);
        foreach (char unit in "a\U0001F600\uD800b\uDC00\uD800\uD800")
            Console.Write(unit);
        Console.WriteLine();
        Say(new Random(3).Next(100), Guid.NewGuid() != Guid.NewGuid());
    }

    static void Libraries()
    {
        MemoryStream bytes = new();
        using (StreamWriter writer = new(bytes, leaveOpen: true))
            writer.WriteLine("é{0}", 1);
        bytes.Position = 0;
        Say(new StreamReader(bytes).ReadLine(), Regex.Match("ab12", "[0-9]+").Value, BigInteger.Pow(3, 100));
        Say(new DateTime(2020, 2, 3, 4, 5, 6).AddDays(40), TimeSpan.Parse("1:02:03"), ImmutableList.Create(1, 2).Add(3)[2]);
        foreach (RegexOptions options in new[] { RegexOptions.IgnoreCase, RegexOptions.Compiled })
            Say(Regex.Replace("aB1", "[a-z]", match => match.Value + match.Index, options));
        Say(System.Text.Json.JsonDocument.Parse("""{"a": [1, 2]}""").RootElement.GetProperty("a")[1].GetInt32());
        Say(((DayOfWeek[])Enum.GetValues(typeof(DayOfWeek)))[2], new ThreadLocal<int>(() => 3).Value);
        Debug.Assert(bytes.Length > 0, $"{bytes.Length} bytes");
        Debug.WriteLine("for a debugger only");
        GC.AddMemoryPressure(1);
        GC.RemoveMemoryPressure(1);
        Say(GC.GetGeneration(bytes) <= GC.MaxGeneration, Debugger.IsAttached);
    }

    static void Main(string[] arguments)
    {
        Say([.. arguments]);
        Types(7);
        Threads();
        Outside();
        Libraries();
    }
}
