// The framework's own vector code, at every length around the widths that it tells apart.
using System;
using System.Buffers;
using System.Buffers.Text;
using System.Collections;
using System.Numerics;
using System.Text;
using System.Text.Unicode;

static partial class Program
{
    static readonly SearchValues<char>[] Sets =
        [.. Array.ConvertAll(["q", "xX", "abcq", "0123456789", "aeiouXYZ", "!$&*xz", "é€aq", "éàüöß€ñqz"], each => SearchValues.Create(each))];
    static readonly SearchValues<byte> Bytes = SearchValues.Create("aeiouXY\xFF"u8);
    static readonly SearchValues<string>[] Words = [
        SearchValues.Create(["ab", "xq", "zz0"], StringComparison.Ordinal),
        SearchValues.Create(["abc", "xqa", "0za"], StringComparison.OrdinalIgnoreCase),
        SearchValues.Create(["ab"], StringComparison.OrdinalIgnoreCase)];
    static ulong hash;

    static void Mix(params ReadOnlySpan<long> numbers)
    {
        foreach (long number in numbers)
            hash = (hash ^ hash >> 29 ^ (ulong)number) * 0x9E3779B97F4A7C15;
    }

    static void Mix(bool truth) => Mix(truth ? 1 : 2);

    static void Mix(string text)
    {
        foreach (char each in text)
            Mix(each);
    }

    static void Search<T>(Span<T> items, T a, T b, T c) where T : IBinaryInteger<T>
    {
        Mix(items.IndexOf(a), items.LastIndexOf(a), items.IndexOfAny(a, b), items.LastIndexOfAny(a, b, c), items.Count(a),
            items.IndexOfAny(a, b, c), items.IndexOfAnyExcept(a), items.IndexOfAnyInRange(b, a), items.IndexOf([a, b]),
            items.LastIndexOf([b, a]), items.IndexOfAny([a, b, c, a + a, b + b]), items.LastIndexOfAnyExceptInRange(b, a));
        T[] other = items.ToArray();
        other.AsSpan().Replace(a, c);
        Mix(items.Contains(c) ^ items.SequenceEqual(other));
        Mix(items.SequenceCompareTo(other), items.CommonPrefixLength(other));
        other.AsSpan(other.Length / 3).Reverse();
        other.AsSpan(0, other.Length / 2).Fill(b);
        foreach (T each in other)
            Mix(long.CreateTruncating(each));
    }

    static void Texts(string text)
    {
        byte[] utf8 = Encoding.UTF8.GetBytes(text);
        Search(text.ToCharArray(), 'q', 'a', 'é');
        Search(utf8, (byte)'q', (byte)'a', (byte)0xC3);
        Search(Array.ConvertAll(utf8, each => each << 20), 'q' << 20, 'a' << 20, 0);
        Search(Array.ConvertAll(utf8, each => (long)each << 56), (long)'q' << 56, (long)'a' << 56, -1);
        foreach (var set in Sets)
            Mix(text.AsSpan().IndexOfAny(set), text.AsSpan().LastIndexOfAnyExcept(set));
        foreach (var words in Words)
            Mix(text.AsSpan().IndexOfAny(words));
        Mix(utf8.AsSpan().IndexOfAny(Bytes), text.Split('q', 'a').Length, text.IndexOf("QA", StringComparison.OrdinalIgnoreCase));
        Mix(Encoding.UTF8.GetString(utf8) + Encoding.ASCII.GetString(utf8) + Encoding.Latin1.GetString(Encoding.Latin1.GetBytes(text)));
        Mix(text.ToUpperInvariant() + text.Replace('a', 'z') + Convert.ToHexString(utf8) + Convert.ToBase64String(utf8));
        Mix(Ascii.IsValid(text) ^ Utf8.IsValid(utf8.AsSpan(utf8.Length / 2)) ^ Ascii.EqualsIgnoreCase(utf8, text.ToUpperInvariant()));
        Mix(text.Equals(text.ToUpperInvariant(), StringComparison.OrdinalIgnoreCase));
        Mix(Convert.FromHexString(Convert.ToHexStringLower(utf8)).AsSpan().SequenceEqual(utf8));
        Mix(Base64Url.DecodeFromChars(Base64Url.EncodeToString(utf8)).AsSpan().SequenceEqual(utf8));
        Mix(new BitArray(utf8).Not().Xor(new BitArray(utf8.Length * 8, true)).HasAnySet());
        Mix(utf8.Length < 16 ? "" : $"{new Guid(utf8[..16])} {new Guid(utf8[^16..]):N}");
        Mix((text.Length * 1234567.891m / 7.3m).ToString(System.Globalization.CultureInfo.InvariantCulture));
    }

    static void Framework()
    {
        var random = new Random(1);
        string[] alphabets = ["b", "bcB019", "abqxzXQA0", "abq\0é€😀"];
        for (int length = 0; length < 300; length += 1 + length / 40)
        {
            foreach (string alphabet in alphabets)
            {
                char[] text = random.GetItems<char>(alphabet, length);
                if (length > 0)
                    text[random.Next(length)] = "qaé"[length % 3];
                Texts(new string(text));
            }
            Show(hash);
        }
        Matrix4x4.Invert(Matrix4x4.CreateTranslation(1, 2, 4) * Matrix4x4.CreateScale(2), out var inverse);
        Show(Matrix4x4.Transpose(inverse) + default(Matrix4x4)); // without zeros of either sign
    }
}
