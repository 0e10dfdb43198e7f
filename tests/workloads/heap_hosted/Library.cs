// The exports that tests/runtime/host.c calls, from several threads at once.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class Node(int id, Node? left, Node? right)
{
    readonly string seal = id.ToString();
    public int Id => id;
    public static Node? Tree(int id, int depth) => depth == 0 ? null : new(id, Tree(id, depth - 1), Tree(id, depth - 1));
    public bool IsWhole(int wanted) =>
        id == wanted && int.Parse(seal) == wanted && (left?.IsWhole(wanted) ?? true) && (right?.IsWhole(wanted) ?? true);
}

// Half of them come back when they are finalized, and half of those ask to be finalized again.
sealed class Undead(int id, Node? tree) : Node(id, tree, null)
{
    static readonly Undead?[] risen = new Undead?[16];
    static uint random = 1;
    public static int Resurrections;

    ~Undead()
    {
        Library.Require(IsWhole(Id), "a finalizer saw a freed object");
        if (Library.Pick(ref random, 2) == 0)
            return;
        risen[Library.Pick(ref random, risen.Length)] = this;
        Resurrections++;
        if (Library.Pick(ref random, 2) == 0)
            GC.ReRegisterForFinalize(this);
    }
}

sealed class Watch(Node root, bool tracksResurrection)
{
    readonly WeakReference<Node> weak = new(root, tracksResurrection);
    readonly int id = root.Id;
    volatile bool wasNull;

    public void Check()
    {
        bool before = wasNull;
        if (!weak.TryGetTarget(out Node? node))
            wasNull = true;
        else
            Library.Require(!before && node.IsWhole(id), before ? "null, then an object" : "a freed object");
    }
}

static unsafe class Library
{
    static readonly Watch?[] watches = new Watch?[128];
    static readonly object gate = new(), turns = new();
    static int lastId, guarded;
    static volatile bool done;
    [ThreadStatic] static string? own;

    public static int Pick(ref uint state, int bound) => (int)((state = state * 1664525 + 1013904223) >> 8) % bound;

    public static void Require(bool holds, string fault)
    {
        if (!holds)
            throw new InvalidOperationException(fault);
    }

    [UnmanagedCallersOnly(EntryPoint = "write_trees")]
    static void WriteTrees(uint random)
    {
        Node?[] kept = new Node?[16];
        own = random.ToString();
        for (string expected = random.ToString(); !done;)
        {
            int id = Interlocked.Increment(ref lastId);
            Node? tree = Node.Tree(id, Pick(ref random, 6));
            Node root = Pick(ref random, 2) == 0 ? new Undead(id, tree) : new Node(id, tree, null);
            watches[2 * id % watches.Length] = new Watch(root, true);
            watches[2 * id % watches.Length + 1] = new Watch(root, false);
            if (Pick(ref random, 2) == 0)
                kept[Pick(ref random, kept.Length)] = root;
            lock (gate)
                guarded += own.Length - expected.Length + 1;
            Require(own == expected, "a thread's static changed");
        }
    }

    // It allocates nothing, so it takes a signal to stop it.
    [UnmanagedCallersOnly(EntryPoint = "read_watches")]
    static void ReadWatches(uint random)
    {
        while (!done)
            watches[Pick(ref random, watches.Length)]?.Check();
    }

    [UnmanagedCallersOnly(EntryPoint = "throw_and_catch")]
    static void ThrowAndCatch(uint random)
    {
        while (!done)
        {
            int id = Pick(ref random, 1000);
            Node tree = Node.Tree(id, 3)!;
            try
            {
                try { Node.Tree(id, id % 2)!.IsWhole(id); }
                finally { Require(tree.IsWhole(id), "a finally saw a freed object"); }
            }
            catch (NullReferenceException) when (Node.Tree(id, 2)!.IsWhole(id)) { }
            Require(tree.IsWhole(id), "a freed object after a catch");
        }
    }

    // No loop and no allocation, for as long as the test lasts.
    static int Recurse(Node tree, int depth) => done || depth == 0 ? tree.Id : Recurse(tree, depth - 1) & Recurse(tree, depth - 1);

    [UnmanagedCallersOnly(EntryPoint = "recurse")]
    static void Recurse(uint id) => Require(Recurse(Node.Tree((int)id, 1)!, 100) == id, "recursion lost its object");

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Stare(int[] numbers)
    {
        for (int turn = 0; turn < 10_000_000 && Volatile.Read(ref numbers[0]) == 0; turn++) { }
        return numbers[0] == 0;
    }

    // The only reference is in a register that calls do not preserve.
    [UnmanagedCallersOnly(EntryPoint = "stare")]
    static void Stare(uint id)
    {
        while (!done)
            Require(Stare(new int[id]), "a register lost its object");
    }

    // Nearly all of its time goes to libc.
    [UnmanagedCallersOnly(EntryPoint = "copy_blocks")]
    static void CopyBlocks(uint id)
    {
        for (byte[] block = new byte[1 << 20]; !done;)
            Array.Copy(block, 0, block, 1, block.Length - 1);
    }

    // Two threads take turns.
    [UnmanagedCallersOnly(EntryPoint = "wait_and_pulse")]
    static void WaitAndPulse(uint id)
    {
        lock (turns)
        {
            for (; !done; Monitor.Wait(turns))
                Monitor.Pulse(turns);
            Monitor.PulseAll(turns);
        }
    }

    [DllImport("host")] static extern void wait_for_the_end(delegate* unmanaged<int> callback);
    [UnmanagedCallersOnly] static int CallBack() => Node.Tree(5, 2)!.Id;

    [UnmanagedCallersOnly(EntryPoint = "block_in_c")]
    static void BlockInC(uint id)
    {
        Node tree = Node.Tree((int)id, 4)!;
        wait_for_the_end(&CallBack);
        Require(tree.IsWhole((int)id), "a freed object after a call to C");
    }

    [UnmanagedCallersOnly(EntryPoint = "resurrections")]
    static int Resurrections() => Undead.Resurrections;

    [UnmanagedCallersOnly(EntryPoint = "finish")]
    static void Finish() => done = true;

    [UnmanagedCallersOnly(EntryPoint = "lost_updates")]
    static int LostUpdates() => lastId - guarded;

    [UnmanagedCallersOnly(EntryPoint = "new_text")]
    static nint NewText(int count) => GCHandle.ToIntPtr(GCHandle.Alloc(new string('z', count)));

    [UnmanagedCallersOnly(EntryPoint = "text_length")]
    static int TextLength(nint handle) => ((string?)GCHandle.FromIntPtr(handle).Target)?.Length ?? -1;

    // Gives how many arrays of 1 MiB fitted.
    [UnmanagedCallersOnly(EntryPoint = "fill_heap")]
    static int FillHeap()
    {
        byte[][] kept = new byte[1000][];
        int count = 0;
        try
        {
            for (; ; count++)
                kept[count] = new byte[1024 * 1024 - 100];
        }
        catch (OutOfMemoryException) { return count; }
    }

    [UnmanagedCallersOnly(EntryPoint = "fail")]
    static void Fail() => Require(false, "nobody catches this é");
}
