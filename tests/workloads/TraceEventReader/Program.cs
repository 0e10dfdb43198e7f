// Reads a trace with TraceEvent, the reference reader.
//   count TRACE      events and losses, as JSON; fails if the trace is not whole
//   events TRACE     each event as a line of JSON
//   methods TRACE    each method that was JIT-compiled or prepared from precompiled code
//   leaves TRACE     samples by the method on top of their stack, "" if it has no name
//   origins TRACE    "jit" or "image", and the name, for each method whose code came from there
//   tracelog TRACE   dotnet-pgo's first stage, for benchmarks
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.Json;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Etlx;

using StreamWriter output = new(Console.OpenStandardOutput());
if (args[0] == "tracelog")
{
    File.Delete(TraceLog.CreateFromEventPipeDataFile(args[1], Path.GetTempFileName()));
    return;
}

if (args[0] == "leaves")
{
    string converted = TraceLog.CreateFromEventPipeDataFile(args[1], Path.GetTempFileName());
    Dictionary<string, int> leaves = new();
    using (TraceLog log = new(converted))
        foreach (TraceEvent data in log.Events.Where(data => data.ProviderName == "Microsoft-DotNETCore-SampleProfiler"))
        {
            string leaf = data.CallStack()?.CodeAddress.FullMethodName.Split('(')[0] ?? "";
            leaves[leaf] = leaves.GetValueOrDefault(leaf) + 1;
        }
    File.Delete(converted);
    Write(leaves);
    return;
}

using EventPipeEventSource source = new(args[1]);
long count = 0;
Dictionary<long, string> methods = new();
if (args[0] == "count")
{
    source.AllEvents += _ => count++;
}
else if (args[0] == "events")
{
    source.Dynamic.All += _ => { }; // a parser decodes only once it has a subscriber
    new Microsoft.Diagnostics.Tracing.Parsers.UniversalSystemTraceEventParser(source).All += _ => { };
    source.AllEvents += Print;
}
else if (args[0] == "origins")
{
    source.Clr.MethodJittingStarted += data =>
        output.WriteLine($"jit {data.MethodNamespace}::{data.MethodName}");
    source.Clr.MethodR2RGetEntryPoint += data =>
        output.WriteLine($"{(data.EntryPoint == 0 ? "none" : "image")} {data.MethodNamespace}::{data.MethodName}");
}
else
{
    source.Clr.MethodJittingStarted += data =>
        Note(data.MethodID, data.MethodNamespace, data.MethodName);
    source.Clr.MethodR2RGetEntryPoint += data =>
        Note(data.MethodID, data.MethodNamespace, data.MethodName);
}
source.Process();
if (args[0] == "count")
    Write(new { events = count, lost_events = source.EventsLost });
else if (args[0] == "methods")
    Write(methods.Values);

void Write(object value) => output.WriteLine(JsonSerializer.Serialize(value));

void Note(long id, string type, string name)
{
    if (type != "dynamicClass")
        methods[id] = $"{type}::{name}";
}

void Print(TraceEvent data) => Write(new
{
    provider = data.ProviderName,
    id = (int)data.ID,
    time = (long)Math.Round(data.TimeStampRelativeMSec * 1e6),
    process = data.ProcessID,
    thread = data.ThreadID,
    activity = data.ActivityID,
    bytes = Convert.ToHexString(data.EventData()).ToLowerInvariant(),
    payload = data.PayloadNames.Distinct().ToDictionary(name => name, name => Plain(data.PayloadByName(name))),
});

static object? Plain(object? value) => value switch
{
    IDictionary<string, object> members => members.ToDictionary(pair => pair.Key, pair => Plain(pair.Value)),
    byte[] bytes => Convert.ToHexString(bytes).ToLowerInvariant(),
    Array items => items.Cast<object>().Select(Plain).ToList(),
    Enum choice => Convert.ToInt64(choice),
    IntPtr address => (long)address,
    double real when !double.IsFinite(real) => real.ToString(),
    _ => value,
};
