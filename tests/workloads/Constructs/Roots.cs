using System;
using System.Runtime.CompilerServices;
using static Program;

// Young objects that only registers and frames refer to, in loops that a collection can stop anywhere.
static class Roots
{
    sealed class Link { public Link? Next; public int Value; public Pair Pair; }
    struct Pair { public Link? First; public string? Second; }
    struct Triple { public Pair Pair; public Link? Third; }

    static Link Ring(int count)
    {
        Link first = new(), last = first;
        for (int i = 1; i < count; i++)
            last = last.Next = new Link { Value = i, Pair = { First = last, Second = i.ToString() } };
        last.Next = first.Pair.First = first;
        first.Pair.Second = "first";
        return first;
    }

    static long WithoutCalls(Link a, int[] numbers)
    {
        Link b = a.Next!, c = b.Next!, d = c.Next!, e = d.Next!, f = e.Next!, g = f.Next!;
        ref int inside = ref a.Value;
        Span<int> span = numbers.AsSpan(1);
        Triple triple = default;
        long sum = 0;
        for (int i = 0; i < 20000; i++)
        {
            (a, b, c, d, e, f, g) = (b, c, d, e, f, g, g.Next!);
            sum += inside + span[i & 7]++ + d.Pair.Second!.Length;
            inside = ref (i & 1) == 0 ? ref c.Value : ref numbers[i & 7];
            triple.Pair = e.Pair;
            sum += triple.Pair.First!.Value;
        }
        return sum + a.Value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)] static Link Next(Link link) => link.Next!;
    [MethodImpl(MethodImplOptions.NoInlining)] static ref int Inside(Link link) => ref link.Value;
    [MethodImpl(MethodImplOptions.NoInlining)] static Pair InRegisters(Link link) => link.Pair;
    [MethodImpl(MethodImplOptions.NoInlining)]
    static Triple ThroughMemory(Triple triple, Link a, Link b, Link c, Link d, Link e, Link f) =>
        new() { Pair = f.Pair, Third = a.Value < b.Value + c.Value + d.Value + e.Value ? triple.Third!.Next : a };

    // It has no loop, so it stops only at its calls.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Straight(Link link, ref Triple triple)
    {
        Link next = Next(link);
        ref int inside = ref Inside(next);
        Pair pair = InRegisters(next);
        triple = ThroughMemory(triple, link, next, pair.First!, link, next, Next(next));
        return inside + pair.Second!.Length + link.Value;
    }

    static long WithCalls(Link link)
    {
        Triple triple = new() { Third = link };
        long sum = 0;
        for (int i = 0; i < 3000; i++)
        {
            try
            {
                sum += Straight(link = Next(link), ref triple) + InRegisters(link).First!.Value;
                triple = ThroughMemory(triple, link, link, link, link, link, triple.Third!);
                link.Pair = new Pair { First = triple.Third, Second = i % 64 == 0 ? i.ToString() : triple.Pair.Second };
            }
            finally { sum += triple.Third!.Value; }
        }
        return sum;
    }

    public static void Run()
    {
        long sum = 0;
        for (int round = 0; round < 8; round++)
            sum = sum * 31 + WithoutCalls(Ring(11), new int[9]) + WithCalls(Ring(7));
        Show("roots", sum);
    }
}
