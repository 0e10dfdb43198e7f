using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using static Program;

static unsafe class Memory
{
    struct Empty { }
    record struct Floats(float X, float Y, float Z);
    record struct Split(double Real, string Text);
    record struct Wide(string A, long B, string C, byte D);
    [StructLayout(LayoutKind.Sequential, Pack = 1)] record struct Packed(byte A, long B);
    [InlineArray(40)] struct Texts { string first; }
    struct Page { public fixed byte Bytes[9000]; }
    class Far { public Page Page = default; public int Last = 0; }
    class Holder { public Wide Wide; public Texts Texts; public volatile int Flag; public long Count; public string? Text; }
    ref struct Cursor { public ref int At; public Span<char> Text; }

    static readonly int[] Table = { 3, 1, 4, 1, 5, 9, 2, 6 };
    static ReadOnlySpan<short> Constants => new short[] { -1, 2, -3 };
    [ThreadStatic] static string? perThread;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Wide Many(string a, Split b, Empty c, Floats d, byte e, Wide f, Split g, Packed h, string i, double j,
        (string, string) k, float l, double m, double n, double o, short p, ref string q) =>
        new(a + b + c + d + e + Opaque(f) + g + h, p, i + j + k + l + m + n + o + q, e);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Rotated(string a, string b, string c, double x, double y, int left) =>
        left == 0 ? a + b + c + x + y : Rotated(b, c, a, y, x, left - 1);

    // The JIT compiles this one, so both ways of a call meet another compiler's idea of the convention.
    [MethodImpl(MethodImplOptions.AggressiveOptimization | MethodImplOptions.NoInlining)]
    static Int128 Jitted(long a, long b, long c, long d, long e, Int128 f, Empty g, byte h, Int128 i, decimal j, Half k, Packed l, int? m, (float, int) n) =>
        Compiled(e, d, c, b, a, i, g, h, f, j, k, l, m, n).Item1 + f;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static (Int128, Half) Compiled(long a, long b, long c, long d, long e, Int128 f, Empty g, byte h, Int128 i, decimal j, Half k, Packed l, int? m, (float, int) n)
    {
        Show("convention", $"{a} {b} {c} {d} {e} {f} {g} {h} {i} {j} {k} {l} {m} {n}");
        return (f * 3, k);
    }

    static int LargeFrame(int index)
    {
        Page one = default, other;
        one.Bytes[index] = 7;
        other = Opaque(one);
        return other.Bytes[index] + other.Bytes[8999];
    }

    static string OnTheStack(int count, string kept)
    {
        Span<int> numbers = stackalloc int[count];
        byte* more = stackalloc byte[count * 3];
        try
        {
            numbers[count - 1] = more[count] = 5;
            string text = kept;
            return Many(kept, default, default, default, 1, default, default, default, kept, 0, default, 0, 0, 0, 0, 2, ref text).C + numbers[0];
        }
        catch (Exception) when (count == 0) { return kept + (more == null); }
    }

    static string Pinned()
    {
        int[] numbers = { 1, 2, 3 };
        fixed (int* first = numbers)
        fixed (char* text = Opaque(12345).ToString())
        {
            GC.Collect(0);
            first[1] = text[2];
            return $"{numbers[1]} {first + 2 - first}";
        }
    }

    static string Faults(Holder? none, Far? far) => string.Join(" ",
        Outcome(() => none!.Text = Opaque("stored")), Outcome(() => none!.Wide), Outcome(() => none!.Wide = Opaque(default(Wide))),
        Outcome(() => far!.Last), Outcome(() => Interlocked.Increment(ref none!.Count)), Outcome(() => none!.ToString()),
        Outcome(() => ((IComparable)Opaque<object>(null!)).CompareTo(1)), Outcome(() => (int)Opaque<object>(1L)),
        Outcome(() => Opaque<object[]>(new string[1])[0] = 1), Outcome(() => new int[Opaque(-1)]),
        Outcome(() => Table[Opaque(1L << 32)]), Outcome(() => "text"[Opaque(4)]), Outcome(() => Table.AsSpan(2)[Opaque(-1)]));

    public static void Run()
    {
        string last = Opaque(17).ToString();
        var holder = new Holder();
        holder.Wide = Many(last + "a", new(1.5, last + "b"), new(), new(1, 2, 3), 200, new(last + "f", -1, last + "F", 9),
            new(-2.5, last + "g"), new(1, long.MinValue), last + "i", 0.25, (last + "k", last + "K"), 4, 5, 6, 7, -8, ref last);
        Show("arguments", (holder.Wide, Rotated(last, "b", "c", 1, 2, 5)));
        Show("jitted", Jitted(1, 2, 3, 4, 5, Int128.MaxValue / 5, default, 6, Int128.MinValue / 7, 8.5m, (Half)9, new(10, 11), 12, (13, 14)));
        Texts texts = default;
        for (int i = 0; i < 40; i++)
            texts[i] = i.ToString();
        holder.Texts = Opaque(texts);
        Show("inline array", holder.Texts[0] + holder.Texts[39]);
        Show("frames", (LargeFrame(4097), OnTheStack(0, last), OnTheStack(3, last), OnTheStack(5000, last)));
        Show("pinned", Pinned());
        int[] cells = { 1, 2 };
        var cursor = new Cursor { At = ref cells[1], Text = last.ToCharArray() };
        Opaque(0);
        cursor.At += cursor.Text[1];
        var grid = new string[2, 3];
        grid[1, 2] = perThread = last;
        Show("byrefs", (cells[1], grid[1, 2], perThread, Constants[2], Table[5], sizeof(Packed)));
        holder.Flag = 3;
        Show("atomics", (Interlocked.Add(ref holder.Count, 5), Interlocked.CompareExchange(ref holder.Count, 9, 5),
            Interlocked.Exchange(ref cells[0], holder.Flag), Interlocked.CompareExchange(ref holder.Text, last, null), holder.Text, holder.Count));
        (byte[] octets, short[] halves, bool[] flags) = ([1, 200, 3], [1, -2, 3], [false, true]);
        Show("small atomics", (Interlocked.Exchange(ref octets[1], 250), Interlocked.CompareExchange(ref octets[1], 7, 250),
            Interlocked.CompareExchange(ref octets[0], 8, 9), Interlocked.Exchange(ref halves[1], -4),
            Interlocked.CompareExchange(ref halves[1], -5, -4), Interlocked.CompareExchange(ref halves[2], 6, -3),
            Interlocked.Exchange(ref flags[0], true), string.Join(',', octets), string.Join(',', halves), string.Join(',', flags)));
        Show("faults", Faults(null, null));
    }
}
