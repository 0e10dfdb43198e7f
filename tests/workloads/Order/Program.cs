// Runs one method that names the library in one way, and says when that loads the library.
using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;

class Helper
{
    public static Thing? Shared = null;
    public static Thing? Find() => null;
    public static List<Thing>? FindAll() => null;
    public static void Take(Thing? thing) { }
    public static void Generic<T>() { }
    public static void Start() => Thing.Work();
    public static object Make() => new Thing();
    public static bool Test(object? what) => what is Thing;
    public static int Measure() => new Pair().X;
    public static int Precisely() => Precise.Small();
    public static int Length(string text) => text.Length;
    public static int Forwards(string text) => Length(text);
    public static int Share(int parts) => 60 / parts;
    public static int Lazily() => Relaxed.Small();
}

class Derived : Thing { public static void Static() { } }

class Worker : IWork
{
    public void Work() { }
    public static void Static() { }
}

static class Ways
{
    static bool never = false;
    static object? kept;

    static void Begin() => Console.Write("(begun)");
    static void Take(Thing? thing) => Begin();

    public static void Calls() { Begin(); if (never) Thing.Work(); }
    public static void Constructs() { Begin(); kept = new Thing(); }
    public static void Casts() { Begin(); kept = (Thing?)kept; }
    public static void Tests() { Begin(); never = kept is Thing; }
    public static void Reflects() { Begin(); if (never) kept = typeof(Thing); }
    public static void MakesArray() { Begin(); kept = new Thing[1]; }
    public static void SetsStatic() { Begin(); if (never) Thing.Count = 1; }
    public static void Boxes() { Begin(); if (never) kept = default(Pair); }
    public static void HasLocal() { Begin(); Thing? thing = null; for (int i = 0; i < 2; i++) kept = thing; }
    public static void HasParameter() { Begin(); Take(null); }
    public static void ReadsField() { Begin(); if (never) kept = Helper.Shared; }
    public static void TakesResult() { Begin(); if (never) kept = Helper.Find(); }
    public static void TakesList() { Begin(); if (never) kept = Helper.FindAll(); }
    public static void PassesNull() { Begin(); if (never) Helper.Take(null); }
    public static void Instantiates() { Begin(); if (never) Helper.Generic<Thing>(); }
    public static void NamesSubclass() { Begin(); if (never) Derived.Static(); }
    public static void NamesImplementer() { Begin(); if (never) Worker.Static(); }
    public static void Catches() { try { Begin(); } catch (Trouble) { Begin(); } }
    public static void HasDeadCode() { Begin(); if (typeof(int) == typeof(long)) Thing.Work(); }
    public static void CallsSmallCall() { Begin(); Helper.Start(); }
    public static void CallsSmallNew() { Begin(); kept = Helper.Make(); }
    public static void CallsSmallTest() { Begin(); never = Helper.Test(kept); }
    public static void CallsSmallStruct() { Begin(); kept = Helper.Measure(); }
    public static void CallsInLoop() { for (int i = 0; i < 2; i++) { Begin(); kept = Helper.Make(); } }
    public static void InitializesPrecisely() { Thing.Count++; Begin(); kept = Helper.Precisely(); Begin(); }
    public static void InitializesLazily() { Thing.Count++; Begin(); kept = Helper.Lazily(); Begin(); }

    static void ShowFrames(Exception thrown)
    {
        foreach (string line in thrown.StackTrace!.Split('\n'))
            Console.Write(line.Split('(')[0]);
    }

    public static void FaultsInSmallMethods()
    {
        try { Helper.Forwards((string)kept!); } catch (NullReferenceException thrown) { ShowFrames(thrown); }
        try { Helper.Share(never ? 1 : 0); } catch (DivideByZeroException thrown) { ShowFrames(thrown); }
    }

    public static void CatchesAbsence()
    {
        try { Begin(); Helper.Start(); }
        catch (FileNotFoundException) { Console.Write("[absent]"); }
    }

    public static void Resolves()
    {
        string elsewhere = Path.Combine(AppContext.BaseDirectory, "plug-ins", "Library.dll");
        AppDomain.CurrentDomain.AssemblyResolve += (_, _) => Assembly.LoadFrom(elsewhere);
        Helper.Start();
    }
}

static class Program
{
    static void Main(string[] way)
    {
        AppDomain.CurrentDomain.AssemblyLoad += (_, loaded) =>
            Console.Write(loaded.LoadedAssembly.GetName().Name == "Library" ? "[load]" : "");
        Console.Write($"{way[0]}: ");
        try { typeof(Ways).GetMethod(way[0])!.CreateDelegate<Action>()(); }
        catch (FileNotFoundException) { Console.Write("[escaped]"); }
    }
}
