// One ordered access a method, for comparing the instructions of two compilers. Nothing runs it.
using System.Threading;

public sealed class Ordering
{
    public struct Holder { public object Item; public long Count; }

    volatile sbyte tiny;
    volatile ushort half;
    volatile int number;
    volatile float real;
    volatile object? item;
    static volatile int shared;
    static object? published;
    int plain;
    long wide;
    double precise;
    object? field;
    Holder holder;

    public int Plain() => plain++;

    public int ReadByte() => tiny;
    public int ReadHalf() => half;
    public int ReadInt() => number;
    public float ReadFloat() => real;
    public object? ReadReference() => item;
    public static int ReadStatic() => shared;
    public long ReadLong() => Volatile.Read(ref wide);
    public double ReadDouble() => Volatile.Read(ref precise);
    public static int ReadElement(int[] numbers, int index) => Volatile.Read(ref numbers[index]);
    public static int ReadLocal(int local) => Volatile.Read(ref local);
    public void ReadAndDiscard() => Volatile.Read(ref plain);
    public int ReadTwice() => number + number;
    public void Spin() { while (number == 0) { } }

    public void WriteByte(sbyte value) => tiny = value;
    public void WriteHalf(ushort value) => half = value;
    public void WriteInt(int value) => number = value;
    public void WriteFloat(float value) => real = value;
    public void WriteNull() => item = null;
    public void WriteReference(object value) => item = value;
    public static void WriteStatic(int value) => shared = value;
    public void WriteLong(long value) => Volatile.Write(ref wide, value);
    public void WriteDouble(double value) => Volatile.Write(ref precise, value);
    public void WriteTwice() { number = 1; number = 2; }
    public int WriteThenRead() { number = 1; return half; }

    public int Exchange(int value) => Interlocked.Exchange(ref plain, value);
    public long ExchangeLong(long value) => Interlocked.Exchange(ref wide, value);
    public static byte ExchangeByte(ref byte place, byte value) => Interlocked.Exchange(ref place, value);
    public object? ExchangeReference(object value) => Interlocked.Exchange(ref field, value);
    public int CompareExchange(int value, int expected) => Interlocked.CompareExchange(ref plain, value, expected);
    public static short CompareExchangeShort(ref short place, short value, short expected) => Interlocked.CompareExchange(ref place, value, expected);
    public object? CompareExchangeReference(object value) => Interlocked.CompareExchange(ref field, value, null);
    public void Increment() => Interlocked.Increment(ref plain);
    public long Add(long value) => Interlocked.Add(ref wide, value);
    public long ReadAtomically() => Interlocked.Read(ref wide);
    public int Or(int bits) => Interlocked.Or(ref plain, bits);

    public int FullBarrier() { plain = 1; Interlocked.MemoryBarrier(); return plain; }
    public int ThreadBarrier() { plain = 1; Thread.MemoryBarrier(); return plain; }
    public int ReadBarrier() { int first = plain; Volatile.ReadBarrier(); return first + plain; }
    public void WriteBarrier() { plain = 1; Volatile.WriteBarrier(); wide = 1; }

    public void PublishInField() => field = new Ordering { plain = 1 };
    public static void PublishInStatic() => published = new Ordering { plain = 1 };
    public static void PublishInElement(object[] items) => items[0] = new Ordering { plain = 1 };
    public static void PublishThroughReference(ref object place) => place = new Ordering { plain = 1 };
    public void PublishInStruct(ref Holder value) => holder = value;
}
