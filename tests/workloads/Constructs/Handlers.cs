using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using static Program;

static class Handlers
{
    class Carrying<T> : Exception { public T? Value; }

    static string log = "";

    static bool Note(string text, bool verdict = true)
    {
        log += Opaque(text) + " ";
        return verdict;
    }

    static void Fail(int kind)
    {
        int[]? none = Opaque<int[]?>(null);
        _ = kind switch
        {
            0 => throw new InvalidOperationException(),
            1 => none!.Length,
            2 => (new int[1])[kind],
            3 => 1 / (kind - 3),
            _ => 0,
        };
    }

    static int Nested(int kind)
    {
        int steps = 0;
        string kept = kind.ToString();
        try
        {
            try
            {
                try { steps++; Fail(kind); steps++; }
                catch (Exception) when (Note("filter" + kept + steps++, kind == 0)) { steps += 10; Fail(kind + 1); }
                catch (NullReferenceException) { steps += 100; throw; }
                catch (DivideByZeroException) { try { Fail(2); } catch (IndexOutOfRangeException) { return steps; } }
                finally { kept += Opaque("!"); Note("inner" + steps); }
            }
            catch (NullReferenceException) when (kept.Length / (kind - 1) < 0) { steps += 1000; }
            finally { try { Fail(kind); } catch { steps *= 2; } finally { Note("outer" + kept); } }
        }
        catch (Exception failure) { Note(failure.GetType().Name); }
        return steps;
    }

    static int Leaving()
    {
        int total = 0;
        for (int i = 0; i < 6; i++)
            try
            {
                try
                {
                    if (i == 1) continue;
                    if (i == 2) Fail(0);
                    if (i == 4) goto done;
                    total += i;
                }
                catch (InvalidOperationException) { continue; }
                finally { total *= 3; }
            }
            finally { total++; }
    done:
        return total;
    }

    // The exception that the finally throws replaces the one in flight.
    static int Replaced()
    {
        try { Fail(0); return 0; }
        finally { Fail(3); }
    }

    // The inner clause lies between the two outer ones, and the second must not catch from the first.
    static int Siblings()
    {
        try { Fail(0); }
        catch (InvalidOperationException) { Fail(3); }
        catch (Exception) { try { Fail(1); } catch (NullReferenceException) { return 1; } }
        return 2;
    }

    static string Generic<T>(Exception thrown)
    {
        try { throw thrown; }
        catch (Carrying<T> caught) { return $"caught {caught.Value}"; }
        catch (Exception) { return "passed"; }
    }

    static IEnumerable<string> Iterator()
    {
        try { yield return "one"; yield return "two"; }
        finally { Note("disposed"); }
    }

    static async Task<string> Awaiting(int kind)
    {
        string before = kind.ToString();
        try { await Task.Yield(); Fail(kind); return before + await new ValueTask<int>(kind); }
        catch (InvalidOperationException) { await Task.Yield(); return before + " caught"; }
    }

    public static void Run()
    {
        for (int kind = 0; kind < 5; kind++)
        {
            log = "";
            Show("nested", (Nested(kind), log));
        }
        Show("leaving", (Leaving(), Outcome(Replaced), Outcome(Siblings)));
        Show("generic catch", (Generic<string>(new Carrying<string> { Value = "text" }),
            Generic<object>(new Carrying<string>()), Generic<int>(new Carrying<int> { Value = 4 })));
        lock (typeof(Handlers))
            foreach (string item in Iterator())
                if (Note(item)) break;
        Show("iterator", log);
#if !NATIVE
        Show("async", (Awaiting(0).Result, Awaiting(4).Result));
#endif
    }
}
