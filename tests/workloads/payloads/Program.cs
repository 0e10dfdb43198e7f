// Writes a value of every type that EventSource takes, through each of its ways of writing, and prints
// a line of JSON for each event: its provider, its name, and the fields as the app knows them.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Diagnostics.Tracing;
using System.Linq;
using System.Text.Json;

Manifest manifest = new();
SelfDescribing selfDescribing = new();
foreach (bool flag in new[] { false, true })
{
    Anonymous.WriteAll(flag);
    manifest.WriteAll(flag);
    selfDescribing.WriteAll(flag);
}

enum Tiny : byte { One = 1, Most = 255 }
enum Signed : short { Below = -2 }
enum Usual { Seven = 7 }
enum Wide : ulong { Most = ulong.MaxValue }

[EventData]
record Point(bool Seen, int X, string Label);

[EventData]
record Line(Point From, Point To, decimal Length);

static class Values
{
    public static readonly Guid Id = new("00112233-4455-6677-8899-aabbccddeeff");
    public static readonly DateTime Moment = new DateTime(2026, 2, 3, 4, 5, 6, DateTimeKind.Utc).AddTicks(7);

    public static void Say(EventSource source, string name, object? fields) =>
        Console.WriteLine(JsonSerializer.Serialize(new { provider = source.Name, name, fields = Plain(fields) }));

    static object? Plain(object? value) => value switch
    {
        null or string or bool or Guid or decimal => value,
        DateTime moment => moment.ToString("o"),
        Enum choice => Convert.ChangeType(choice, choice.GetTypeCode()),
        nint number => (long)number,
        nuint number => (ulong)number,
        DateTimeOffset or TimeSpan => value.ToString(),
        IEnumerable<byte> bytes => Convert.ToHexString(bytes.ToArray()).ToLowerInvariant(),
        IEnumerable<char> letters => string.Concat(letters),
        IEnumerable items => items.Cast<object>().Select(Plain).ToList(),
        _ when value.GetType().IsPrimitive => value,
        _ => value.GetType().GetProperties().ToDictionary(each => each.Name, each => Plain(each.GetValue(value))),
    };
}

static class Anonymous
{
    static readonly EventSource Source = new("Anonymous");

    static void Write<T>(string name, T fields)
    {
        try
        {
            Source.Write(name, fields);
        }
        catch (NotSupportedException)
        {
            return; // arrays of strings, for example
        }
        Values.Say(Source, name, fields);
    }

    // What follows a value shows whether it was read at its true size.
    static void WriteEachWay<T>(string name, T value)
    {
        Write(name, new { value, after = "end" });
        Write(name + "Nested", new { outer = new { value, n = 1 }, after = "end" });
        Write(name + "Array", new { value = new[] { value, value }, after = "end" });
        Write(name + "List", new { value = new List<T> { value, value, value }, after = "end" });
    }

    public static void WriteAll(bool flag)
    {
        WriteEachWay("Bool", flag);
        WriteEachWay("Char", 'é');
        WriteEachWay("SByte", sbyte.MinValue);
        WriteEachWay("Byte", byte.MaxValue);
        WriteEachWay("Short", short.MinValue);
        WriteEachWay("UShort", ushort.MaxValue);
        WriteEachWay("Int", int.MinValue);
        WriteEachWay("UInt", uint.MaxValue);
        WriteEachWay("Long", long.MinValue);
        WriteEachWay("ULong", ulong.MaxValue);
        WriteEachWay("NInt", (nint)(-5));
        WriteEachWay("NUInt", (nuint)5);
        WriteEachWay("Float", 0.1f);
        WriteEachWay("Double", -1e300);
        WriteEachWay("Decimal", 12.34m);
        WriteEachWay("String", flag ? "語😀\"\n" : "");
        WriteEachWay("Guid", Values.Id);
        WriteEachWay("DateTime", Values.Moment);
        WriteEachWay("Tiny", Tiny.Most);
        WriteEachWay("Signed", Signed.Below);
        WriteEachWay("Usual", Usual.Seven);
        WriteEachWay("Wide", Wide.Most);
        WriteEachWay("Point", new Point(flag, 3, "p"));
        WriteEachWay("Line", new Line(new(flag, 1, "a"), new(!flag, 2, "b"), 0.5m));
        WriteEachWay("Pair", KeyValuePair.Create("key", flag));
        WriteEachWay("TimeSpan", TimeSpan.FromSeconds(3));
        WriteEachWay("DateTimeOffset", new DateTimeOffset(Values.Moment));
        WriteEachWay("Nullable", flag ? 5 : (int?)null);
        Write("Bools", new { a = flag, b = !flag, s = "hello" });
        Write("Either", new { a = flag, b = false, n = -1L, s = "long enough" });
        Write("Nothing", new { });
    }
}

// The events of both kinds of source that declare theirs as methods.
class Methods(string name, EventSourceSettings settings) : EventSource(name, settings)
{
    [NonEvent]
    protected void Write<T>(string name, Action write, T fields)
    {
        if (ConstructionException != null) throw ConstructionException;
        write();
        Values.Say(this, name, fields);
    }
}

sealed class Manifest() : Methods("Manifest", EventSourceSettings.EtwManifestEventFormat)
{
    public void Integers(sbyte a, byte b, short c, ushort d, int e, uint f, long g, ulong h) => WriteEvent(1, a, b, c, d, e, f, g, h);
    public void Others(bool flag, char letter, float single, double real, Guid id, DateTime moment, nint address, string after) =>
        WriteEvent(2, flag, letter, single, real, id, moment, address, after);
    public void Enums(Tiny tiny, Signed signed, Usual usual, Wide wide, string after) => WriteEvent(3, tiny, signed, usual, wide, after);
    public void Bytes(byte[] data) => WriteEvent(4, data);
    public void NumberAndBytes(long number, byte[] data) => WriteEvent(5, number, data);
    public void BytesAmongOthers(bool flag, byte[] data, string after) => WriteEvent(6, new object[] { flag, data, after });
    public void Either(bool a, bool b, long n, string s) => WriteEvent(7, a, b, n, s);
    public void Tagged(bool a, bool b, Guid id, short small, int zero, string s) => WriteEvent(8, a, b, id, small, zero, s);
    public void TextAndNumber(string? a, int n) => WriteEvent(9, a, n);
    public unsafe void Core(bool flag, string after)
    {
        int wide = flag ? 1 : 0;
        fixed (char* letters = after)
        {
            EventData* data = stackalloc EventData[]
            {
                new() { DataPointer = (nint)(&wide), Size = 4 },
                new() { DataPointer = (nint)letters, Size = 2 * after.Length + 2 },
            };
            WriteEventCore(10, 2, data);
        }
    }
    public void Small(Tiny tiny, Signed signed) => WriteEvent(11, (int)tiny, (int)signed);
    public void Flags(bool a, bool b) => WriteEvent(12, a, b);

    [NonEvent]
    public void WriteAll(bool flag)
    {
        byte[] data = [1, 2, 3];
        Write("Integers", () => Integers(-1, 2, -3, 4, -5, 6, -7, 8), new { a = -1, b = 2, c = -3, d = 4, e = -5, f = 6, g = -7, h = 8 });
        Write("Others", () => Others(flag, 'é', 0.1f, -2.5, Values.Id, Values.Moment, -9, "end"),
            new { flag, letter = 'é', single = 0.1f, real = -2.5, id = Values.Id, moment = Values.Moment, address = -9, after = "end" });
        Write("Enums", () => Enums(Tiny.Most, Signed.Below, Usual.Seven, Wide.Most, "end"),
            new { tiny = Tiny.Most, signed = Signed.Below, usual = Usual.Seven, wide = Wide.Most, after = "end" });
        Write("Bytes", () => Bytes(data), new { data });
        Write("NumberAndBytes", () => NumberAndBytes(7, data), new { number = 7, data });
        Write("BytesAmongOthers", () => BytesAmongOthers(flag, data, "end"), new { flag, data, after = "end" });
        Write("Either", () => Either(flag, false, -1, "long enough"), new { a = flag, b = false, n = -1, s = "long enough" });
        Write("Tagged", () => Tagged(flag, false, Values.Id, 1, 0, "été"), new { a = flag, b = false, id = Values.Id, small = 1, zero = 0, s = "été" });
        Write("TextAndNumber", () => TextAndNumber(null, 3), new { a = "", n = 3 });
        Write("Core", () => Core(flag, "end"), new { flag, after = "end" });
        Write("Small", () => Small(Tiny.Most, Signed.Below), new { tiny = Tiny.Most, signed = Signed.Below });
        Write("Flags", () => Flags(flag, !flag), new { a = flag, b = !flag });
    }
}

sealed class SelfDescribing() : Methods("SelfDescribing", EventSourceSettings.EtwSelfDescribingEventFormat)
{
    public void Integers(sbyte a, byte b, short c, ushort d, int e, uint f, long g, ulong h) => WriteEvent(1, a, b, c, d, e, f, g, h);
    public void Others(bool flag, char letter, float single, double real, Guid id, DateTime moment, nint address, decimal money, string after) =>
        WriteEvent(2, flag, letter, single, real, id, moment, address, money, after);
    public void Enums(Tiny tiny, Signed signed, Usual usual, Wide wide, string after) => WriteEvent(3, tiny, signed, usual, wide, after);
    public void Bytes(byte[] data) => WriteEvent(4, data);
    public void Arrays(bool flag, bool[] flags, byte[] data, int[] numbers, string after) => WriteEvent(5, new object[] { flag, flags, data, numbers, after });
    public void Shape(Line line, string after) => WriteEvent(6, new object[] { line, after });
    public void Either(bool a, bool b, long n, string s) => WriteEvent(7, a, b, n, s);
    public void Pairs(IEnumerable<KeyValuePair<string, string>> pairs, bool flag) => WriteEvent(8, new object[] { pairs, flag });
    public unsafe void Core(bool flag, string after)
    {
        int wide = flag ? 1 : 0;
        fixed (char* letters = after)
        {
            EventData* data = stackalloc EventData[]
            {
                new() { DataPointer = (nint)(&wide), Size = 4 },
                new() { DataPointer = (nint)letters, Size = 2 * after.Length + 2 },
            };
            WriteEventCore(9, 2, data);
        }
    }
    public void Bools(bool a, bool b, string s) => WriteEvent(10, a, b, s);
    public void Money(decimal money, int n) => WriteEvent(11, money, n);

    [NonEvent]
    public void WriteAll(bool flag)
    {
        byte[] data = [1, 2, 3];
        Line line = new(new(flag, 1, "a"), new(!flag, 2, "b"), 0.5m);
        KeyValuePair<string, string>[] pairs = [new("a", "b"), new("c", "")];
        Write("Integers", () => Integers(-1, 2, -3, 4, -5, 6, -7, 8), new { a = -1, b = 2, c = -3, d = 4, e = -5, f = 6, g = -7, h = 8 });
        Write("Others", () => Others(flag, 'é', 0.1f, -2.5, Values.Id, Values.Moment, -9, 12.34m, "end"),
            new { flag, letter = 'é', single = 0.1f, real = -2.5, id = Values.Id, moment = Values.Moment, address = -9, money = 12.34m, after = "end" });
        Write("Enums", () => Enums(Tiny.Most, Signed.Below, Usual.Seven, Wide.Most, "end"),
            new { tiny = Tiny.Most, signed = Signed.Below, usual = Usual.Seven, wide = Wide.Most, after = "end" });
        Write("Bytes", () => Bytes(data), new { data });
        Write("Arrays", () => Arrays(flag, [flag, true], data, [4, 5], "end"),
            new { flag, flags = new[] { flag, true }, data, numbers = new[] { 4, 5 }, after = "end" });
        Write("Shape", () => Shape(line, "end"), new { line, after = "end" });
        Write("Either", () => Either(flag, false, -1, "long enough"), new { a = flag, b = false, n = -1, s = "long enough" });
        Write("Pairs", () => Pairs(pairs, flag), new { pairs, flag });
        Write("Core", () => Core(flag, "end"), new { flag, after = "end" });
        Write("Bools", () => Bools(flag, true, "hello"), new { a = flag, b = true, s = "hello" });
        Write("Money", () => Money(12.34m, 3), new { money = 12.34m, n = 3 });
    }
}
