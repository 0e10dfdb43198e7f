// A library of the kind that `aot --native` is for. Each export works on the host's scratch memory
// and returns a checksum.
using System;
using System.Buffers.Binary;
using System.Numerics;
using System.Runtime.InteropServices;

static unsafe class Kernels
{
    static ulong Next(ref ulong state) => state = BitOperations.RotateLeft(state * 6364136223846793005 + 1, 29);

    static Span<byte> Noise(byte* memory, int size)
    {
        var bytes = new Span<byte>(memory, size);
        ulong state = 1;
        foreach (ref ulong word in MemoryMarshal.Cast<byte, ulong>(bytes))
            word = Next(ref state);
        return bytes;
    }

    [UnmanagedCallersOnly(EntryPoint = "hash")]
    static long Hash(byte* memory, int size)
    {
        ulong hash = 0;
        for (ReadOnlySpan<byte> rest = Noise(memory, size); rest.Length >= 8; rest = rest[8..])
            hash = BitOperations.RotateLeft(hash ^ BinaryPrimitives.ReadUInt64LittleEndian(rest), 31) * 0x9E3779B185EBCA87;
        return (long)hash;
    }

    [UnmanagedCallersOnly(EntryPoint = "sieve")]
    static long Sieve(byte* memory, int size)
    {
        var composite = new Span<bool>(memory, size);
        composite.Clear();
        long count = 0;
        for (int i = 2; i < composite.Length; i++)
        {
            if (composite[i])
                continue;
            count++;
            for (int multiple = 2 * i; multiple < composite.Length; multiple += i)
                composite[multiple] = true;
        }
        return count;
    }

    static void Sort<T>(Span<T> items) where T : IComparable<T>
    {
        while (items.Length > 1)
        {
            T pivot = items[items.Length / 2];
            int low = 0, high = items.Length - 1;
            while (low <= high)
            {
                while (items[low].CompareTo(pivot) < 0) low++;
                while (items[high].CompareTo(pivot) > 0) high--;
                if (low <= high)
                    {
                    (items[low], items[high]) = (items[high], items[low]);
                    low++;
                    high--;
                }
            }
            Sort(items[..(high + 1)]);
            items = items[low..];
        }
    }

    [UnmanagedCallersOnly(EntryPoint = "sort")]
    static long SortNumbers(byte* memory, int size)
    {
        Span<int> numbers = MemoryMarshal.Cast<byte, int>(Noise(memory, size / 4));
        Sort(numbers);
        return numbers[numbers.Length / 3];
    }

    [UnmanagedCallersOnly(EntryPoint = "matrices")]
    static long Matrices(byte* memory, int size)
    {
        const int N = 120;
        var all = new Span<double>(memory, size / sizeof(double));
        Span<double> a = all[..(N * N)], b = all.Slice(N * N, N * N), c = all.Slice(2 * N * N, N * N);
        for (int i = 0; i < a.Length; i++)
            (a[i], b[i]) = (i % 7, i % 11);
        for (int row = 0; row < N; row++)
            for (int column = 0; column < N; column++)
            {
                double sum = 0;
                for (int k = 0; k < N; k++)
                    sum += a[row * N + k] * b[k * N + column];
                c[row * N + column] = sum;
            }
        return (long)c[N * N / 2];
    }

    record struct Point(double X, double Y)
    {
        public static Point operator +(Point a, Point b) => new(a.X + b.X, a.Y + b.Y);
        public static Point operator *(Point a, double by) => new(a.X * by, a.Y * by);
        public double Length => Math.Sqrt(X * X + Y * Y);
    }

    [UnmanagedCallersOnly(EntryPoint = "orbit")]
    static long Orbit(byte* memory, int size)
    {
        Point place = new(1, 0), speed = new(0, 1);
        for (int step = 0; step < size / 8; step++)
        {
            double distance = place.Length;
            speed += place * (-0.001 / (distance * distance * distance));
            place += speed * 0.001;
        }
        return (long)(place.X * 1e6);
    }

    [UnmanagedCallersOnly(EntryPoint = "count_bits")]
    static long CountBits(byte* memory, int size)
    {
        long count = 0;
        foreach (ulong word in MemoryMarshal.Cast<byte, ulong>(Noise(memory, size)))
            count += BitOperations.PopCount(word) + BitOperations.Log2(word);
        return count;
    }

    [UnmanagedCallersOnly(EntryPoint = "split")]
    static long Split(byte* memory, int size)
    {
        long total = 0;
        ReadOnlySpan<byte> rest = Noise(memory, size);
        for (int end; (end = rest.IndexOf((byte)'\n')) >= 0; rest = rest[(end + 1)..])
            total += end * end;
        return total;
    }
}
