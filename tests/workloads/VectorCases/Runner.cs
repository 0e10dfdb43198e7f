// Runs those cases of Writer.cs that a file lists, each on the same seeded inputs, and prints a
// hash of each one's results.
using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe class Runner
{
    const int Rounds = 48, Room = 640, ResultRoom = 128;
    static readonly double[] Reals = [0.0, -0.0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 255.5, 1e-40, 1e-310, 2147483648.0,
        -2147483649.0, 4294967296.0, 9223372036854775808.0, 1.8446744073709552e19, 1e38, 1e300, double.NaN,
        -double.NaN, double.PositiveInfinity, double.NegativeInfinity];
    static ulong state;

    public static void Put<T>(byte* place, T value) => Unsafe.WriteUnaligned(place, value);

    public static void Loosen(float* lanes)
    {
        for (int i = 0; i < ResultRoom / 4; i++)
            lanes[i] = float.IsNaN(lanes[i]) ? float.NaN : lanes[i];
    }

    public static void Loosen(double* lanes)
    {
        for (int i = 0; i < ResultRoom / 8; i++)
            lanes[i] = double.IsNaN(lanes[i]) ? double.NaN : lanes[i];
    }

    static ulong Next()
    {
        state = state * 6364136223846793005 + 1442695040888963407;
        return state >> 32 ^ state * 0x9E3779B97F4A7C15 >> 5 << 32;
    }

    static ulong Lane(string element, int bits, int round)
    {
        ulong choice = Next() % 8, sign = 1UL << bits - 1;
        if (choice < 2 && round % 4 != 1)
            return Next();
        if (element is "Single" or "Double")
        {
            double real = choice < 6 ? Reals[Next() % (ulong)Reals.Length] : (long)(Next() % 4000 - 2000) / 16.0;
            return bits == 32 ? BitConverter.SingleToUInt32Bits((float)real) : BitConverter.DoubleToUInt64Bits(real);
        }
        ulong[] centres = [0, sign, 1UL << bits / 2, 1UL << bits / 2 - 1, 0 - (1UL << bits / 2 - 1)];
        return choice < 4 || round % 4 == 1 ? Next() % (ulong)(2 + round * 2) : centres[Next() % 5] + Next() % 3 - 1;
    }

    // Some rounds have like arguments, or like lanes, without which no comparison would hold for all.
    static byte[] Inputs(string element)
    {
        int size = element switch { "Byte" or "SByte" => 1, "Int16" or "UInt16" => 2, "Int32" or "UInt32" or "Single" => 4, _ => 8 };
        var all = new byte[Rounds * Room];
        state = 1;
        for (int round = 0; round < Rounds; round++)
        {
            for (int at = round * Room; at < (round + 1) * Room; at += size)
            {
                ulong lane = Lane(element, 8 * size, round);
                int place = at % Room, back = round % 6 == 2 && place >= 64 ? 64 : round % 6 == 3 && place % 64 > 0 ? size : 0;
                bool repeats = back > 0 && (round < Rounds / 2 || Next() % 16 > 0);
                (repeats ? all.AsSpan(at - back, size) : new Span<byte>(&lane, size)).CopyTo(all.AsSpan(at));
            }
        }
        return all;
    }

    static ulong Mix(ulong hash, byte* bytes, int count)
    {
        for (int i = 0; i < count; i += 8)
            hash = (hash ^ hash >> 31 ^ *(ulong*)(bytes + i)) * 0x9E3779B97F4A7C15;
        return hash;
    }

    static void Main(string[] arguments)
    {
        var inputs = new System.Collections.Generic.Dictionary<string, byte[]>();
        byte* a = (byte*)NativeMemory.AlignedAlloc(3 * Room, 64), m = a + Room, r = m + Room;
        var printed = new StringWriter();
        foreach (string name in File.ReadAllLines(arguments[0]))
        {
            string[] parts = name.Split('.');
            string element = parts[1].Split('_')[0];
            byte[] all = inputs[element] = inputs.TryGetValue(element, out var known) ? known : Inputs(element);
            var run = (delegate*<byte*, byte*, byte*, void>)Type.GetType(parts[0])!.GetMethod(parts[1])!.MethodHandle.GetFunctionPointer();
            ulong hash = 0;
            for (int round = 0, failures = 0; round < Rounds && failures < 3; round++)
            {
                Marshal.Copy(all, round * Room, (nint)a, Room);
                Marshal.Copy(all, (round + 1) % Rounds * Room, (nint)m, Room);
                NativeMemory.Clear(r, ResultRoom);
                try { run(a, m, r); }
                catch (Exception failure) { *(int*)r = failure.GetType().Name.Length; failures++; }
                hash = Mix(Mix(hash, r, ResultRoom), m, Room / 2);
            }
            printed.Write($"{name} {hash:x16}\n");
        }
        Console.Write(printed);
    }
}
