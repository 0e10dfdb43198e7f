// The parts of the framework that call the system's libraries: ICU, OpenSSL, zlib and libc. In a
// trimmed app they are IL, so their marshalling and callbacks are ours to compile.
using System;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.IO.Compression;
using System.IO.MemoryMappedFiles;
using System.Linq;
using System.Net;
using System.Net.Security;
using System.Net.Sockets;
using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Text;
using System.Threading.Tasks;

static class Program
{
    static readonly string[] Words =
        ["Zebra", "äpfel", "Ångström", "coté", "côte", "chata", "hrad", "ıi", "İI", "straße", "日本", "ﬁn"];
    static readonly DateTime Moment = new(2024, 2, 29, 13, 5, 9, DateTimeKind.Utc);
    static readonly byte[] Data = Encoding.UTF8.GetBytes(string.Concat(Enumerable.Repeat(string.Concat(Words), 300)));

    static void Say(params object?[] values) => Console.WriteLine(string.Join(" | ", values));

    static void Culture(CultureInfo culture)
    {
        CompareInfo order = culture.CompareInfo;
        Say(culture.NativeName, culture.Calendar, culture.OptionalCalendars.Length, new RegionInfo(culture.Name).CurrencySymbol);
        Say(Words.Order(StringComparer.Create(culture, false)).ToArray());
        Say(Words.Select(word => word.ToUpper(culture) + culture.TextInfo.ToTitleCase(word.ToLower(culture))).ToArray());
        Say(order.IndexOf("un CÔTÉ", "cote", CompareOptions.IgnoreCase | CompareOptions.IgnoreNonSpace),
            order.IsSuffix("straße", "SSE", CompareOptions.IgnoreCase), order.GetSortKey("côte").KeyData.Length);
        Say(Moment.ToString("F", culture), (-1234567.891m).ToString("C", culture), 0.256.ToString("P1", culture));
        Say(DateTime.Parse(Moment.ToString("G", culture), culture).Ticks, double.Parse(1e6.ToString("N", culture), culture));
    }

    static void Cultures()
    {
        foreach (string name in "en-US de-DE sv-SE cs-CZ tr-TR fr-CA ja-JP th-TH fa-IR".Split(' '))
            Culture(new CultureInfo(name));
        Say(Words.Select(word => word.Normalize(NormalizationForm.FormKD).Length.ToString()).ToArray());
        Say(new IdnMapping().GetAscii("bücher.example"), new Uri("http://日本.example/ä").IdnHost);
        Say(new JapaneseCalendar().GetEra(Moment), new HebrewCalendar().GetYear(Moment));
        Say(TimeZoneInfo.TryConvertIanaIdToWindowsId("Europe/Paris", out string? zone), zone);
    }

    static void Cryptography()
    {
        byte[] key = Rfc2898DeriveBytes.Pbkdf2("word", Data[..16], 10, HashAlgorithmName.SHA512, 32);
        Say(Convert.ToHexString(HMACSHA256.HashData(key, Data)));
        using var cipher = new AesGcm(key, 16);
        byte[] secret = new byte[Data.Length], tag = new byte[16];
        cipher.Encrypt(key[..12], Data, secret, tag);
        secret[5] ^= 1;
        try { cipher.Decrypt(key[..12], secret, tag, secret); }
        catch (CryptographicException error) { Say(Convert.ToBase64String(tag), error.GetType()); }
    }

    static void Compression(Func<Stream, CompressionMode, Stream> wrap)
    {
        MemoryStream packed = new(), unpacked = new();
        using (Stream packer = wrap(packed, CompressionMode.Compress))
            packer.Write(Data);
        wrap(new MemoryStream(packed.ToArray()), CompressionMode.Decompress).CopyTo(unpacked);
        Say(packed.ToArray().Length, unpacked.ToArray().SequenceEqual(Data));
    }

    static async Task Tls()
    {
        using var key = ECDsa.Create(ECCurve.NamedCurves.nistP256);
        using X509Certificate2 certificate = new CertificateRequest("CN=own", key, HashAlgorithmName.SHA256)
            .CreateSelfSigned(Moment, Moment.AddYears(50));
        using var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        using var caller = new TcpClient();
        await caller.ConnectAsync((IPEndPoint)listener.LocalEndpoint);
        using var server = new SslStream((await listener.AcceptTcpClientAsync()).GetStream());
        using var client = new SslStream(caller.GetStream(), false, (_, shown, _, _) => certificate.Equals(shown));
        await Task.WhenAll(server.AuthenticateAsServerAsync(certificate), client.AuthenticateAsClientAsync("own"));
        byte[] received = new byte[Data.Length];
        await Task.WhenAll(server.WriteAsync(Data).AsTask(), client.ReadExactlyAsync(received).AsTask());
        Say(client.RemoteCertificate?.Subject, received.SequenceEqual(Data));
    }

    static async Task Files()
    {
        DirectoryInfo folder = Directory.CreateTempSubdirectory();
        string path = Path.Combine(folder.FullName, "größe");
        await File.WriteAllBytesAsync(path, Data);
        using (var mapped = MemoryMappedFile.CreateFromFile(path))
        using (MemoryMappedViewAccessor view = mapped.CreateViewAccessor())
            Say(view.ReadInt64(9), folder.GetFiles().Single().Name);
        try { Directory.Delete(folder.FullName); }
        catch (IOException error) { Say(error.HResult); }
        folder.Delete(true);
    }

    static async Task Signals()
    {
        var heard = new TaskCompletionSource<PosixSignal>();
        using var handler = PosixSignalRegistration.Create(PosixSignal.SIGWINCH, context => heard.SetResult(context.Signal));
        using var child = Process.Start("sh", ["-c", $"kill -WINCH {Environment.ProcessId}; exit 7"]);
        await child.WaitForExitAsync();
        Say(child.ExitCode, await heard.Task);
    }

    static async Task Main()
    {
        CultureInfo.DefaultThreadCurrentCulture = CultureInfo.InvariantCulture;
        Console.OutputEncoding = Encoding.UTF8;
        Cultures();
        Cryptography();
        Compression((stream, mode) => new GZipStream(stream, mode));
        Compression((stream, mode) => new BrotliStream(stream, mode));
        await Tls();
        await Files();
        await Signals();
    }
}
