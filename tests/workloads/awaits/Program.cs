// Async methods of every shape. Under runtime-async each has two variants with one token: one that
// returns the task, and one that returns its result. Whatever is named Never... does not run.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Awaits;

struct Ticket { }

struct OnlyAnArgument { }

interface ISource
{
    Task<int> Next();
}

sealed class Source : ISource
{
    [MethodImpl(NoInlining)] public async Task<int> Next() => await Program.Echo(1);
}

class Queue<T>
{
    [MethodImpl(NoInlining)] public virtual async ValueTask<T> Take(T item) => await Program.Echo(item);
}

static class Program
{
    [MethodImpl(NoInlining)]
    public static async Task<T> Echo<T>(T value)
    {
        await Task.Yield();
        return value;
    }

    [MethodImpl(NoInlining)] static async Task Pause() => await Task.Delay(1);
    [MethodImpl(NoInlining)] static async ValueTask Rest() => await Pause();
    [MethodImpl(NoInlining)] static async ValueTask<string> Read(int key) => await Echo("a");
    [MethodImpl(NoInlining)] static async Task<Task<int>> Nested() => await Echo(Ready());
    [MethodImpl(NoInlining)] static Task<int> Ready() => Task.FromResult(1);
    [MethodImpl(NoInlining)] static string Read(long never) => "";
    [MethodImpl(NoInlining)] static int Size<T>() => Unsafe.SizeOf<T>();
    [MethodImpl(NoInlining)] static async Task NeverAwaited() => await Pause();

    static async Task Main()
    {
        await Rest();
        await Echo(new Ticket());
        await new Queue<Ticket>().Take(default);
        Func<Task> throughADelegate = Pause;
        await throughADelegate();
        int total = (await Read(1)).Length + await await Nested() + await Ready()
            + (await new Queue<string>().Take("a")).Length + await ((ISource)new Source()).Next()
            + Size<OnlyAnArgument>();
        if (total < 0)
        {
            await NeverAwaited();
            Read(1L);
        }
    }
}
