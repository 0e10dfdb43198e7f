// Layouts that the framework has few or none of.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

namespace Oddities;

public struct Empty;
public struct Floats { public float A, B, C; }
public struct FloatThenEmpty { public float A; public Empty B; }
public struct EmptyThenDouble { public Empty A; public double B; }
public struct DoubleThenEmpty { public double A; public Empty B; }
public struct Mixed<T> { public byte A; public T B; public int C; }
public struct HoldsVector { public byte A; public Vector128<int> B; public Vector64<int> C; }
public struct HoldsSmallVector { public Vector64<int> A; }
public struct HoldsWideVectors { public byte A; public Vector256<int> B; public Vector512<int> C; }
public ref struct HoldsRef { public byte A; public ref int B; public short C; }
public ref struct HoldsSpan<T> { public byte A; public Span<T> B; public short C; }
public unsafe struct FixedFloats { public fixed float A[3]; }
[InlineArray(3)] public struct Three<T> { public T A; }
[StructLayout(LayoutKind.Sequential, Pack = 1)] public struct Packed<T> { public byte A; public T B; }
[StructLayout(LayoutKind.Sequential, Pack = 2, Size = 13)] public struct Sized { public double A; }
[StructLayout(LayoutKind.Sequential, Size = 3)] public struct TooSmall { public int A; public byte B; }
[StructLayout(LayoutKind.Sequential, Size = 40)] public struct SizedWithReference { public string A; }
[StructLayout(LayoutKind.Auto)] public struct Auto<T> { public byte A; public T B; public short C; }
[StructLayout(LayoutKind.Auto)] public struct AutoOfStructs { public Floats A; public Empty B; }
public struct HoldsAuto { public byte A; public AutoOfStructs B; public Auto<byte> C; }
[StructLayout(LayoutKind.Explicit)]
public struct Union { [FieldOffset(0)] public float A; [FieldOffset(0)] public int B; [FieldOffset(8)] public double C; }
[StructLayout(LayoutKind.Explicit)] public struct Gap { [FieldOffset(8)] public float A; }
[StructLayout(LayoutKind.Explicit, Size = 20)]
public struct ExplicitReference { [FieldOffset(8)] public string A; [FieldOffset(1)] public byte B; }
[StructLayout(LayoutKind.Explicit, Pack = 1)]
public struct PackedReference { [FieldOffset(0)] public string A; [FieldOffset(8)] public byte B; }

public class OneByte { public byte A; }
public class Fills<T> : OneByte { public long B; public T? C; public byte D; public short E; public int F; }
public class FillsAgain : Fills<byte> { public byte G; public string? H; public Int128 I; }
public class HoldsEnum { public DayOfWeek A; public byte B; }
public class AfterEnum : HoldsEnum { public byte C; }
public class HoldsGuid { public Guid A; public Empty B; }
public class AfterGuid : HoldsGuid { public byte C; }
public class Failure : Exception { public byte A; }
public class AfterFailure : Failure { public byte B; }
[StructLayout(LayoutKind.Sequential)] public class InOrder { public byte A; public long B; public byte C; }
[StructLayout(LayoutKind.Sequential)] public class AfterInOrder : InOrder { public byte D; public int E; }
[StructLayout(LayoutKind.Sequential)] public class EmptyInOrder;
public class AfterEmpty : EmptyInOrder { public byte A; }
public class AutoAfterInOrder : InOrder { public byte D; public int E; }

public class Statics<T>
{
    public static byte A;
    public static T? B;
    public static Guid C;
    public static string? D;
    [ThreadStatic] public static T? E;
    [ThreadStatic] public static short F;
    [ThreadStatic] public static string? G;
}
