// Passes structs and enums that nothing else would load, through each kind of call. The class Begun
// is loaded once the caller has begun to run.
using System;
using System.Numerics;
using System.Runtime.CompilerServices;

enum Direct { A }
enum Returned { A }
enum Virtual { A }
enum ByInterface { A }
enum ByDelegate { A }
enum ByPointer { A }
enum InGeneric { A }
enum Constructed { A }
record struct Plain(object Held);
record struct InSpan(long Number);
record struct InNullable(byte Number);
record struct Shared<T>(T Held);

interface IFace { void Take(ByInterface value); }
delegate void Taker(ByDelegate value);

class Callee : IFace
{
    public const MethodImplOptions Apart = MethodImplOptions.NoInlining;

    [MethodImpl(Apart)] public Callee(Constructed value) { }
    [MethodImpl(Apart)] public static void Take(Direct value, Plain plain, ConsoleSpecialKey key) { }
    [MethodImpl(Apart)] public static void Take(Span<InSpan> span, InNullable? maybe) { }
    [MethodImpl(Apart)] public static void Take(Vector<short> vector) { }
    [MethodImpl(Apart)] public static Returned Give() => default;
    [MethodImpl(Apart)] public virtual void Take(Virtual value) { }
    [MethodImpl(Apart)] public void Take(ByInterface value) { }
    [MethodImpl(Apart)] public void Take(ByDelegate value) { }
    [MethodImpl(Apart)] public static void Take(ByPointer value) { }
    [MethodImpl(Apart)] public static void TakeAny<T>(T value) { }
    [MethodImpl(Apart)] public static void TakeShared<T>(Shared<T> value) { }
}

class Begun;

static unsafe class Program
{
    [MethodImpl(Callee.Apart)]
    static void Begin() => GC.KeepAlive(new Begun());

    [MethodImpl(Callee.Apart)]
    static void Pass<T>()
    {
        Begin();
        var callee = new Callee(default);
        Callee.Take(default, default, default);
        Callee.Take(default, null);
        Callee.Take(default(Vector<short>));
        Callee.Give();
        callee.Take(default(Virtual));
        ((IFace)callee).Take(default);
        new Taker(callee.Take)(default);
        ((delegate*<ByPointer, void>)&Callee.Take)(default);
        Callee.TakeAny(default(InGeneric));
        Callee.TakeShared<T>(default);
    }

    static void Main() => Pass<string>();
}
