// What the rings of tail calls in tests/support/tail_calls.py stand on.
using System;
using System.Threading;

public static unsafe partial class Kinds
{
    const int SmallStack = 256 * 1024;
    static delegate*<long, long> previous;
    static bool throws, isNested;
    static long nested;

    public static long Mix(long sum, long more) => (sum * 31 + more) & 0xFFFFFFF;

    /// <summary>Now and then it collects, and runs another ring inside this one.</summary>
    public static bool GoesOn(long left)
    {
        if (left % 1001 == 1000 && previous != null && !isNested)
        {
            isNested = true;
            GC.Collect(0);
            nested = Mix(nested, Try(previous, 20));
            isNested = false;
        }
        return left > 0 || (throws ? throw new InvalidOperationException() : false);
    }

    static long Try(delegate*<long, long> ring, long turns)
    {
        try
        {
            return ring(turns);
        }
        catch (InvalidOperationException)
        {
            return -1;
        }
    }

    public static void Run(nint ring, string[] arguments)
    {
        long turns = long.Parse(arguments[0]);
        var thread = new Thread(() =>
        {
            foreach (bool fails in (bool[])[false, true, false])
            {
                throws = fails;
                Console.Write($"{Try((delegate*<long, long>)ring, fails ? turns / 10 : turns)} ");
            }
        }, SmallStack);
        thread.Start();
        thread.Join();
        Console.WriteLine(nested);
        previous = (delegate*<long, long>)ring;
    }
}
