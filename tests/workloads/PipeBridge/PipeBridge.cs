// Lets the stand-ins, which know only sockets, meet a Windows program's named pipes, through the
// classes that dotnet-trace uses. Each line of input is an order, and is answered with one line:
//   serve NAME PORT   each client of the pipe NAME is carried to this loopback port
//   dial NAME PORT    one connection to the pipe NAME is
//   close NAME        the pipe is served no more
using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Pipes;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using System.Threading.Tasks;

Blocker.StopFinalizers();
var served = new Dictionary<string, (CancellationTokenSource End, Task Serving)>();
for (string? line; (line = Console.ReadLine()) != null;)
{
    string[] words = line.Split(' ');
    try
    {
        Obey(words[0], words[1], words.Length > 2 ? int.Parse(words[2]) : 0);
        Console.WriteLine("done");
    }
    catch (Exception failure) when (failure is IOException or TimeoutException)
    {
        Console.WriteLine("failed");
    }
}
System.Diagnostics.Process.GetCurrentProcess().Kill(); // an exit would wait for the finalizers

void Obey(string order, string name, int port)
{
    if (order == "dial")
    {
        var pipe = new NamedPipeClientStream(".", name, PipeDirection.InOut, PipeOptions.Asynchronous);
        pipe.Connect(500);
        _ = Carry(pipe, port);
        return;
    }
    if (served.Remove(name, out var earlier))
    {
        earlier.End.Cancel();
        Task.WhenAny(earlier.Serving).Wait();
    }
    if (order == "serve")
    {
        var end = new CancellationTokenSource();
        served[name] = (end, Serve(name, port, end.Token));
    }
}

static async Task Serve(string name, int port, CancellationToken end)
{
    NamedPipeServerStream Open() => new(name, PipeDirection.InOut, -1, PipeTransmissionMode.Byte,
        PipeOptions.Asynchronous, 16384, 16384);
    var waiting = Open();
    try
    {
        while (true)
        {
            await waiting.WaitForConnectionAsync(end);
            (var taken, waiting) = (waiting, Open());
            _ = Carry(taken, port);
        }
    }
    finally
    {
        waiting.Dispose();
    }
}

// A pipe cannot be closed in one direction only, so either side's end closes both.
static async Task Carry(PipeStream pipe, int port)
{
    using (pipe)
    {
        using var client = new TcpClient(AddressFamily.InterNetwork) { NoDelay = true };
        client.Connect(IPAddress.Loopback, port);
        var socket = client.GetStream();
        await Task.WhenAny(pipe.CopyToAsync(socket), socket.CopyToAsync(pipe));
    }
}

// Under Wine the runtime dies when it finalizes a dynamic method, traced or not.
sealed class Blocker
{
    ~Blocker() => Thread.Sleep(Timeout.Infinite);

    public static void StopFinalizers()
    {
        var maker = new Thread(() => new Blocker());
        maker.Start();
        maker.Join();
        GC.Collect();
    }
}
