// An app to record. It says "ready", then does what its arguments say, and then what each line of
// standard input says, until that closes. It says "traced" when a session enables its events.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;
using System.Threading;

[EventSource(Name = "Tracee")]
sealed class Events : EventSource
{
    public static readonly Events Log = new Events();

    [Event(1)]
    public void Mark(string Label, int Number) => WriteEvent(1, Label, Number);

    protected override void OnEventCommand(EventCommandEventArgs command)
    {
        if (command.Command != EventCommand.Enable)
            return;
        foreach (var argument in command.Arguments ?? new Dictionary<string, string?>())
            Console.WriteLine($"argument {argument.Key}={argument.Value?.Replace('\n', '|')}");
        Console.WriteLine("traced");
    }
}

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int AtStart<T>(T value) => value!.GetHashCode();

    static void Obey(string order)
    {
        string[] words = order.Split(' ');
        switch (words[0])
        {
            case "mark":
                Events.Log.Mark(words[1], int.Parse(words[2]));
                break;
            case "flood":
                for (int i = int.Parse(words[1]); i > 0; i--)
                    Events.Log.Mark("a label that takes up some room in the buffer", i);
                break;
            case "child":
                string self = typeof(Program).Assembly.Location;
                string host = Process.GetCurrentProcess().MainModule!.FileName!;
                Process.Start(host, $"\"{self}\" \"exit 0\"")!.WaitForExit();
                break;
            case "stay":
                Thread.Sleep(Timeout.Infinite);
                break;
            case "exit":
                Environment.Exit(int.Parse(words[1]));
                break;
        }
        Console.WriteLine($"did {words[0]}");
    }

    static void Main(string[] orders)
    {
        AtStart(DayOfWeek.Friday);
        GC.KeepAlive(Events.Log);
        Console.WriteLine($"ready {Process.GetCurrentProcess().Id}");
        foreach (string order in orders)
            Obey(order);
        for (string? line; (line = Console.ReadLine()) != null;)
            Obey(line);
    }
}
