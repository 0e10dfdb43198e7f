// What Mono's events describe badly or not at all, in an app that never blocks: the runtime that
// records it has one thread. Whatever is named Never... must stay out of a profile.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using Shapes;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Mobile;

struct Tap
{
    public int Finger;
}

// No event ever names these two: they are known by token alone.
struct Swipe { }

struct Pinch { }

enum Theme : byte { Dark }

class Screen<TModel>
{
    public enum Phase { Shown }

    [MethodImpl(NoInlining)] public int Bind(TModel model) => 1;
    [MethodImpl(NoInlining)] public int Bind(int row) => row;
    [MethodImpl(NoInlining)] public int Show<TView>(TModel model, TView[] views) => views.Length;
    [MethodImpl(NoInlining)] public void NeverShown() { }

    public struct Cell<TKey>
    {
        [MethodImpl(NoInlining)] public readonly TKey? Key() => default;
    }
}

static unsafe class Calls
{
    [MethodImpl(NoInlining)] public static int Send(int value) => value;
    [MethodImpl(NoInlining)] public static int Send(nint value, nuint more) => 0;
    [MethodImpl(NoInlining)] public static int Send(short a, ushort b, float c, uint d) => a;
    [MethodImpl(NoInlining)] public static int Send(in Tap tap, int[,] grid) => tap.Finger;
    [MethodImpl(NoInlining)] public static int Send(Screen<string>.Cell<long> cell) => 0;
    [MethodImpl(NoInlining)] public static int Send(byte* bytes, delegate*<int, int> call) => 0;
    [MethodImpl(NoInlining)] public static int Send<T>(T value) => 0;
    [MethodImpl(NoInlining)] public static int Send<T>(List<T> values, T[][] more) => 0;
    [MethodImpl(NoInlining)] public static int Send(decimal never) => 0;
    [MethodImpl(NoInlining)] public static int Size<T>() => Unsafe.SizeOf<T>();

    public static int All() =>
        Send(1) + Send(1, 2) + Send(1, 2, 3f, 4) + Send(new Tap { Finger = 1 }, new int[1, 1])
        + Send(default(Screen<string>.Cell<long>)) + Send(null, &Send) + Send<int>(1)
        + Send(new Tap()) + Send(Screen<Tap>.Phase.Shown) + Send(new int*[1])
        + Send(new List<Corner>(), Array.Empty<Corner[]>())
        + Size<Swipe>() + Size<Pinch>() + Size<Theme>() + Size<Point?>() + Size<Tap[,]>();
}

static class Program
{
    [MethodImpl(NoInlining)] static void NeverCalled() { }

    static async Task<T> Load<T>(T value)
    {
        await Task.Yield();
        return value;
    }

    static async Task Main()
    {
        Screen<Tap> screen = new();
        int total = Calls.All() + screen.Bind(new Tap()) + screen.Show(default, new[] { Theme.Dark })
            + new Screen<string>().Bind(2) + new Screen<Screen<long>.Phase>().Bind(3)
            + default(Screen<Point[]>.Cell<int>).Key() + Geometry.Area(2)
            + new Pair<Tap, Corner>(default, Corner.South).Swap().Second().Finger
            + Enumerable.Range(0, 3).Select(row => new { Row = row }).Sum(each => each.Row)
            + (await Load(new Tap())).Finger;
        if (total < 0)
        {
            NeverCalled();
            screen.NeverShown();
            Calls.Send(0m);
        }
        Console.WriteLine($"Main is done: {total}");
    }
}
