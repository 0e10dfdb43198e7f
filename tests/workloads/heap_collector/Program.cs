// What a program can see of its collector: finalizers, weak references, handles and interior pointers.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

class Phoenix(string name, int lives)
{
    public static Phoenix? Risen;
    public static int Finalized;
    public string Name => name;

    ~Phoenix()
    {
        Finalized++;
        if (--lives <= 0)
            return;
        Risen = this;
        GC.ReRegisterForFinalize(this);
    }
}

class Tree(Tree? left, Tree? right)
{
    public static Tree Of(int depth) => depth == 0 ? new(null, null) : new(Of(depth - 1), Of(depth - 1));
    public int Count => 1 + (left?.Count ?? 0) + (right?.Count ?? 0);
}

static class Program
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static WeakReference<Phoenix>? shortWeak, longWeak;

    static void Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    [MethodImpl(Apart)]
    static void Make(int lives, bool suppress)
    {
        Phoenix phoenix = new("phoenix " + lives, lives);
        (shortWeak, longWeak) = (new(phoenix), new(phoenix, trackResurrection: true));
        if (suppress)
            GC.SuppressFinalize(phoenix);
        GC.KeepAlive(phoenix);
    }

    [MethodImpl(Apart)]
    static void Report()
    {
        bool hasShort = shortWeak!.TryGetTarget(out _);
        longWeak!.TryGetTarget(out Phoenix? phoenix);
        Console.WriteLine($"{Phoenix.Finalized} {hasShort} {phoenix?.Name} {Phoenix.Risen?.Name}");
    }

    [MethodImpl(Apart)]
    static Span<long> Middle()
    {
        long[] numbers = new long[100];
        Array.Fill(numbers, 77);
        return numbers.AsSpan(50, 10);
    }

    [MethodImpl(Apart)]
    static GCHandle Handle(GCHandleType type) => GCHandle.Alloc(new byte[] { 1, 2, 3 }, type);

    static void Main()
    {
        Make(2, suppress: false);
        Collect();
        Report();
        Phoenix.Risen = null;
        Collect();
        Collect();
        Report();
        Make(1, suppress: true);
        Collect();
        Report();

        Span<long> middle = Middle();
        GCHandle weak = Handle(GCHandleType.Weak), strong = Handle(GCHandleType.Normal), pinned = Handle(GCHandleType.Pinned);
        Tree kept = Tree.Of(8);
        Collect();
        int count = 0;
        for (int i = 0; i < 20; i++)
            count += Tree.Of(6).Count + new long[100].Length;
        Console.WriteLine($"{middle[9]} {kept.Count} {count} {weak.Target} {((byte[])strong.Target!)[1]}");
        unsafe { Console.WriteLine(((byte*)pinned.AddrOfPinnedObject())[2]); }
        pinned.Free();
        Console.WriteLine(new WeakReference(kept).IsAlive && kept.Count > 0 && GC.CollectionCount(0) >= 5);
    }
}
