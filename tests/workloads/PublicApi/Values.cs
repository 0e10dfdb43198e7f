// Seeded arguments of many types, with their edge cases, and the text of any result.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Net;
using System.Numerics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Text;

sealed class Values(Random random, bool isWide)
{
    static readonly string[] Texts =
    [
        "", "0", "-1", "127", "65536", " 4294967295 ", "-9223372036854775808", "1.5", "-2.5e-7", "1e308", "NaN", "7F",
        "G", "N2", "X8", "E3", "R", "O", "D", "c", "#,##0.00", "yyyy-MM-dd HH:mm", "{0}-{1,6}", "2024-02-29T13:05:09Z",
        "1.02:03:04.5", "12:34", "true", "1.2.3.4", "::ffff:10.0.0.1", "6f9619ff-8b86-d011-b42d-00c04fc964ff",
        "http://a.example/b%20c/../d?e=f#g", "QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVo=", "a&amp;<b>", "größe", "日本\U0001F600",
        "\ud800", "the Quick brown fox, and\r\nthe lazy dog; the end of a longer line",
    ];
    static readonly double[] Fractions =
        [0, -0.0, 0.5, -1, 2.5, double.NaN, double.PositiveInfinity, double.NegativeInfinity, 5e-324, 1e-40, 3e38, 1e308];

    static readonly Dictionary<Type, Func<Values, object?>> Makers = new()
    {
        [typeof(bool)] = it => it.Next(2) == 0,
        [typeof(byte)] = it => (byte)it.Whole(),
        [typeof(sbyte)] = it => (sbyte)it.Whole(),
        [typeof(short)] = it => (short)it.Whole(),
        [typeof(ushort)] = it => (ushort)it.Whole(),
        [typeof(int)] = it => (int)it.Whole(),
        [typeof(uint)] = it => (uint)it.Whole(),
        [typeof(long)] = it => it.Whole(),
        [typeof(ulong)] = it => (ulong)it.Whole(),
        [typeof(nint)] = it => (nint)it.Whole(),
        [typeof(nuint)] = it => (nuint)it.Whole(),
        [typeof(Int128)] = it => new Int128((ulong)it.Whole(), (ulong)it.Whole()),
        [typeof(UInt128)] = it => new UInt128((ulong)it.Whole(), (ulong)it.Whole()),
        [typeof(Half)] = it => (Half)it.Fraction(),
        [typeof(float)] = it => (float)it.Fraction(),
        [typeof(double)] = it => it.Fraction(),
        [typeof(decimal)] = it => new decimal((int)it.Whole(), (int)it.Whole(), (int)it.Whole(), it.Next(2) == 0, (byte)it.Next(29)),
        [typeof(char)] = it => it.Pick((it.Text() + "e").ToCharArray()),
        [typeof(Rune)] = it => new Rune(it.Next(0xD800)),
        [typeof(string)] = it => it.Next(20) == 0 ? null : it.Text(),
        [typeof(char[])] = it => it.Text().ToCharArray(),
        [typeof(byte[])] = it => it.Next(2) == 0 ? Encoding.UTF8.GetBytes(it.Text()) : it.ArrayOf(typeof(byte)),
        [typeof(object)] = it => it.Make(it.Pick([typeof(int), typeof(double), typeof(string), typeof(decimal)])),
        [typeof(Array)] = it => it.ArrayOf(it.Pick([typeof(int), typeof(long), typeof(string), typeof(Guid)])),
        [typeof(IFormatProvider)] = it => CultureInfo.InvariantCulture,
        [typeof(CultureInfo)] = it => CultureInfo.InvariantCulture,
        [typeof(DateTime)] = it => new DateTime(it.Ticks(), DateTimeKind.Utc),
        [typeof(DateTimeOffset)] = it => new DateTimeOffset(it.Ticks(), TimeSpan.FromHours(it.Next(9))),
        [typeof(DateOnly)] = it => DateOnly.FromDayNumber(it.Next(3000000)),
        [typeof(TimeOnly)] = it => new TimeOnly(it.Ticks() % TimeSpan.TicksPerDay),
        [typeof(BigInteger)] = it => new BigInteger((byte[])it.Make(typeof(byte[]))!),
        [typeof(BitArray)] = it => new BitArray(it.Bytes(it.Pick([3, 40]))),
        [typeof(IPAddress)] = it => new IPAddress(it.Bytes(it.Pick([4, 16]))),
        [typeof(Uri)] = it => new Uri("http://a.example/" + it.Text()),
        [typeof(Version)] = it => new Version(it.Next(3), it.Next(3), it.Next(3)),
        [typeof(StringBuilder)] = it => new StringBuilder(it.Text()).Append(it.Text()),
        [typeof(StringInfo)] = it => new StringInfo(it.Text()),
        [typeof(UTF8Encoding)] = it => new UTF8Encoding(false, it.Next(2) == 0),
        [typeof(UnicodeEncoding)] = it => new UnicodeEncoding(it.Next(2) == 0, false),
        [typeof(UTF32Encoding)] = it => new UTF32Encoding(it.Next(2) == 0, false),
        [typeof(HebrewCalendar)] = it => new HebrewCalendar(),
        [typeof(ArrayList)] = it => new ArrayList(it.ArrayOf(typeof(object))),
        [typeof(Dictionary<string, string>)] = it => Texts.Take(it.Next(40)).ToDictionary(key => key),
    };

    // Any values of their fields will do.
    static readonly Type[] Plain =
    [
        typeof(TimeSpan), typeof(Guid), typeof(Complex), typeof(Vector2), typeof(Vector3), typeof(Vector4),
        typeof(Quaternion), typeof(Plane), typeof(Matrix3x2), typeof(Matrix4x4),
    ];
    static readonly Type[] Collections = [typeof(List<>), typeof(HashSet<>), typeof(SortedSet<>), typeof(Queue<>)];

    static bool IsMadeFrom(Type type, params Type[] definitions) =>
        type.IsGenericType && definitions.Contains(type.GetGenericTypeDefinition()) && CanMake(type.GenericTypeArguments[0]);

    static bool IsVector(Type type) =>
        IsMadeFrom(type, typeof(Vector64<>), typeof(Vector128<>)) && (bool)type.GetProperty("IsSupported")!.GetValue(null)!;

    public static bool CanMake(Type type) =>
        Makers.ContainsKey(type) || type.IsEnum || Plain.Contains(type) || IsVector(type) ||
        (type.IsSZArray && CanMake(type.GetElementType()!)) || IsMadeFrom(type, [typeof(IEnumerable<>), .. Collections]);

    int Next(int end) => random.Next(end);

    T Pick<T>(T[] choices) => choices[Next(choices.Length)];

    long Ticks() => random.NextInt64(TimeSpan.TicksPerDay, DateTime.MaxValue.Ticks);

    byte[] Bytes(int count) => [.. Enumerable.Range(0, count).Select(_ => (byte)Next(256))];

    string Text() => Next(4) == 0 ? Pick(Texts) + Pick(Texts) : Pick(Texts);

    long Whole() => Next(isWide ? 5 : 2) switch
    {
        0 => Next(6) - 1,
        1 => Next(40),
        2 => (1L << Pick([7, 8, 15, 16, 31, 32, 63])) - Next(2),
        _ => random.NextInt64(long.MinValue, long.MaxValue) >> Next(64),
    };

    double Fraction() => Next(4) switch { 0 => Pick(Fractions), 1 => Whole(), _ => (Next(2001) - 1000) / 64.0 };

    Array ArrayOf(Type element, int? count = null)
    {
        var items = Array.CreateInstance(element, count ?? Next(Pick([4, 20, 150])));
        for (int i = 0; i < items.Length; i++)
            items.SetValue(Make(element), i);
        return items;
    }

    object Filled(Type type)
    {
        object value = RuntimeHelpers.GetUninitializedObject(type);
        foreach (FieldInfo field in FieldsOf(type))
            field.SetValue(value, Make(field.FieldType));
        return value;
    }

    object VectorOf(Type type)
    {
        Array lanes = ArrayOf(type.GenericTypeArguments[0], 16);
        return RuntimeHelpers.Box(ref MemoryMarshal.GetArrayDataReference(lanes), type.TypeHandle)!;
    }

    public object? Make(Type type)
    {
        if (Makers.TryGetValue(type, out var make))
            return make(this);
        if (type.IsEnum)
            return Pick([.. Enum.GetValues(type).Cast<object>()]);
        if (type.IsValueType)
            return IsVector(type) ? VectorOf(type) : Filled(type);
        Array items = ArrayOf(type.GetElementType() ?? type.GenericTypeArguments[0]);
        return type.IsArray || type.IsInterface ? items : Activator.CreateInstance(type, [items]);
    }

    static FieldInfo[] FieldsOf(Type type) =>
        type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic);

    public static string Show(object? value) => value switch
    {
        null => "null",
        string text => text,
        DateTime moment => $"{moment:O}",
        DateTimeOffset moment => $"{moment:O}",
        TimeOnly time => $"{time:O}",
        IEnumerable items => $"[{string.Join(", ", items.Cast<object?>().Take(200).Select(Show))}]",
        _ => value.ToString()!,
    };
}
