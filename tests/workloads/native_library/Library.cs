// Exports for host.c: every way of passing a value, deep frames of each shape, and throws.
#define DEBUG
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Demo;

public struct Tiny { public byte A; public sbyte B; }
public struct Odd { public byte A, B, C; }
public struct Floats { public float X, Y; }
public struct Mixed { public double Weight; public int Count { get; set; } }
public struct Wide { public long A, B, C; public Floats Inner; }
public unsafe struct Link { public Link* Next; public fixed short Items[3]; public Shade Shade; }
public enum Shade : byte { Dark = 200 }
[StructLayout(LayoutKind.Sequential, Pack = 1)] public struct Packed { public byte Tag; public long Value; }
[StructLayout(LayoutKind.Explicit)]
public struct Overlaid
{
    [FieldOffset(0)] public double Whole;
    [FieldOffset(4)] public float High;
    [FieldOffset(12)] public int Last;
}

public static unsafe class Passing
{
    [UnmanagedCallersOnly(EntryPoint = "add")]
    public static int Add(int left, int right) => left + right;

    [UnmanagedCallersOnly(CallConvs = [typeof(CallConvCdecl)], EntryPoint = "many")]
    public static double Many(sbyte a, float b, ushort c, double d, long e, float f, byte g, double h,
        int i, short j, nint k, float signed) => a + b * c + d * e + f * g + h * i + j * k + signed;

    [UnmanagedCallersOnly(EntryPoint = "flip_tiny")]
    public static Tiny Flip(Tiny value) => new() { A = (byte)value.B, B = (sbyte)value.A };

    [UnmanagedCallersOnly(EntryPoint = "flip_odd")]
    public static Odd Flip(Odd value) => new() { A = value.C, B = value.B, C = value.A };

    [UnmanagedCallersOnly(EntryPoint = "scale")]
    public static Floats Scale(float by, Floats value) => new() { X = value.X * by, Y = value.Y * by };

    [UnmanagedCallersOnly(EntryPoint = "combine")]
    public static Wide Combine(Mixed a, float b, Wide c, Tiny d, Odd e, Floats f, Mixed g) => new()
    {
        A = (long)(a.Weight * a.Count + b), B = c.A + c.C + d.B, C = e.C + g.Count, Inner = f,
    };

    [UnmanagedCallersOnly(EntryPoint = "unusual")]
    public static double Unusual(Packed packed, Overlaid overlaid, Link* link) =>
        packed.Tag + packed.Value + overlaid.High + overlaid.Last + link->Next->Items[2] + (int)link->Shade;

    [DllImport("host")] static extern double host_many(sbyte a, float b, ushort c, double d, long e, float f);
    [DllImport("host")] static extern Wide host_combine(Mixed a, float b, Wide c, Tiny d, Odd e, Floats f);
    [DllImport("host", EntryPoint = "host_scale")] static extern Floats HostScale(Floats value);
    [DllImport("host")] static extern bool host_wide_bool(bool value);
    [DllImport("host")] [return: MarshalAs(UnmanagedType.U1)] static extern bool host_narrow_bool();

    [UnmanagedCallersOnly(EntryPoint = "call_back")]
    public static double CallBack(Wide* wide, delegate* unmanaged<Mixed, float, Mixed> adjust)
    {
        Mixed mixed = adjust(new Mixed { Weight = 1.5, Count = 2 }, 4);
        Floats floats = HostScale(wide->Inner);
        *wide = host_combine(mixed, 0.5f, *wide, new Tiny { B = -3 }, new Odd { C = 9 }, floats);
        return host_many(-1, 2, 65535, 0.5, -4, 8) + (host_wide_bool(true) ? 1 : 0) + (host_narrow_bool() ? 2 : 0);
    }

    // Enough live values to take every register that a Windows caller expects to keep.
    [UnmanagedCallersOnly(EntryPoint = "churn")]
    public static double Churn(double* v, int rounds)
    {
        double a = v[0], b = v[1], c = v[2], d = v[3], e = a + b, f = b + c, g = c + d, h = a - b,
            i = b - c, j = c - d, k = a * b, l = b * c, m = c * d, n = a * d;
        for (int round = 0; round < rounds; round++)
        {
            a += b; b += c; c += d; d += e; e += f; f += g; g += h; h += i; i += j; j += k; k += l; l += m; m += n; n += a;
        }
        return (a + b + c + d + e + f + g + h + i + j + k + l + m + n) % 1000;
    }

    public static long Negate(long value) => -value;
    public static int Pick(int value) => value + 1;
    public static int Pick(int value, int other) => value + other;
    public static class Inner { public static void Clear(ref int value) => value = 0; }
    public static int Length(string text) => text.Length;
}

public static unsafe class Frames
{
    [DllImport("host")] static extern long host_visit(long value);

    [UnmanagedCallersOnly(EntryPoint = "descend")]
    public static long Descend(long value)
    {
        return Saving(value, value + 1, value + 2) + 1; // in descend
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Saving(long a, long b, long c)
    {
        long d = a * b, e = b * c;
        long inner = Growing((int)a + 5); // in Saving
        if (inner < 0)
            return d;
        return inner + a + b + c + d + e;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Growing(int count)
    {
        Span<long> room = stackalloc long[count];
        room[count - 1] = Large(count); // in Growing
        return room[0] + room[count - 1];
    }

    [InlineArray(1200)] struct Pages { long first; }

    [MethodImpl(MethodImplOptions.NoInlining), SkipLocalsInit]
    static long Large(int index)
    {
        Unsafe.SkipInit(out Pages pages);
        pages[index] = index;
        pages[index + 1] = Guarded<short>(pages[index]); // in Large
        return pages[index] + pages[index + 1];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Guarded<T>(long value)
    {
        try
        {
            value = Leaf(value);
        }
        finally
        {
            value += host_visit(value); // in Guarded
        }
        return value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Leaf(long value) => value * 3;
}

public static class Once
{
    [DllImport("host")] static extern int host_slowly();
    static readonly int Value;
    [ThreadStatic] static int calls;
    static Once() => Value = host_slowly();

    [UnmanagedCallersOnly(EntryPoint = "once")]
    public static int Get() => Value + ++calls;
}

public static class Failing
{
    class Refused(string message) : Exception(message);

    [DllImport("host")] static extern void host_note(int value);
    [DllImport("host")] static extern int host_number();
    static Exception Made(int value) => new FormatException(value.ToString());

    [UnmanagedCallersOnly(EntryPoint = "fail")]
    public static int Fail(int how, int large)
    {
        Span<int> room = stackalloc int[4];
        switch (how)
        {
            case 1:
                host_note(1);
                throw new Refused($"{how} is not {large:N2}");
            case 2:
                int waiting = host_number();
                host_note(2);
                throw Made(waiting);
            case 3: return room[large];
            case 4: return room.Slice(large).Length;
            case 5: return checked(large * large);
            case 6: return large / (how - 6);
            case 7: return Math.Abs(large << 11);
            case 8: ArgumentOutOfRangeException.ThrowIfGreaterThan(large, 5); break;
            case 9: return (large < 0 ? large : (int?)null)!.Value;
            case 10: return large < 0 ? 1 : throw new NotSupportedException(how > 0 ? "positive" : "negative");
            case 11:
                System.Diagnostics.Debug.WriteLine("for a debugger only");
                System.Diagnostics.Debug.Assert(large < 0);
                break;
        }
        return 0;
    }
}
