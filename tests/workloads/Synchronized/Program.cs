// Which monitor a synchronized method holds, and that each way out releases it.
using System;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

record struct Large(string Text, long A, long B, long C);

class Locked<T>
{
    const MethodImplOptions Synchronized = MethodImplOptions.Synchronized;
    public int Count;

    [MethodImpl(Synchronized)]
    public void Add() => Count++;

    [MethodImpl(Synchronized)]
    public static bool HoldsItsType() => Monitor.IsEntered(typeof(Locked<T>));

    [MethodImpl(Synchronized)]
    public static bool HoldsItsTypeAnyway<U>() => Monitor.IsEntered(typeof(Locked<T>));

    [MethodImpl(Synchronized)]
    public void AlwaysThrows() => throw new InvalidOperationException();

    [MethodImpl(Synchronized)]
    public void ReleasesEarly() => Monitor.Exit(this);

    [MethodImpl(Synchronized)]
    public Large Ways(int way)
    {
        for (int turn = 0; turn < 3; turn++)
        {
            try
            {
                if (way == turn)
                    return new($"in a try {Monitor.IsEntered(this)}", turn, 0, 0);
                if (way > 3)
                    throw way == 4 ? new ArgumentException() : new InvalidOperationException();
            }
            catch (ArgumentException)
            {
                return new($"in a catch {Monitor.IsEntered(this)}", 0, turn, 0);
            }
            finally
            {
                Console.Write(Monitor.IsEntered(this));
            }
        }
        return new("at the end", 0, 0, way);
    }
}

static class Program
{
    static void Show(object locked, Func<object> way)
    {
        try
        {
            Console.Write(way());
        }
        catch (Exception exception) when (Tell(Monitor.IsEntered(locked)))
        {
            Console.Write(exception.GetType().Name);
        }
        Console.WriteLine($" {Monitor.IsEntered(locked)}");
    }

    static bool Tell(bool isHeld)
    {
        Console.Write($"[filter {isHeld}]");
        return true;
    }

    static void Main()
    {
        var locked = new Locked<string>();
        for (int way = 0; way < 6; way++)
            Show(locked, () => locked.Ways(way));
        Show(locked, () => { locked.AlwaysThrows(); return 0; });
        Show(locked, () => { locked.ReleasesEarly(); return 0; });
        Show(typeof(Locked<string>), () => (Locked<string>.HoldsItsType(), Locked<Uri>.HoldsItsTypeAnyway<string>()));
        Show(typeof(Locked<int>), () => Locked<int>.HoldsItsType());
        Parallel.For(0, 100_000, _ => locked.Add());
        Console.WriteLine(locked.Count);
    }
}
