// Builds of one plug-in. TWO has other methods and one more type; SWAPPED differs only in the order
// of two types that no event names, unless NAMES_RIGHT is defined too.
using System.Runtime.CompilerServices;

#if SWAPPED
public struct Right { }
public struct Left { }
#else
public struct Left { }
public struct Right { }
#endif

public static class Holder<T>
{
    public static void Hold(T item) { }
}

public static class Plugin
{
    static int Size<T>() => Unsafe.SizeOf<T>();

    public static void A() { }
    public static void B() { }
    public static void C() { }
    public static void D() { }
    public static void E() { }
    public static void F() { }
    public static void G() { }
#if TWO
    public static void OnlyTwo() => Holder<OnlyInTwo>.Hold(default);
#else
    public static void OnlyOne() { }
#endif
#if NAMES_RIGHT
    public static void Run() => Holder<Right>.Hold(default);
#else
    public static void Run() => Size<Left>();
#endif
}

#if TWO
public struct OnlyInTwo { }
#endif
