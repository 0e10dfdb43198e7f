using System.Collections.Generic;

public record struct Entry(int Number, float Weight);

public sealed class Plugin : IPlugin
{
    public string Describe(Reading reading)
    {
        List<Entry> entries = [new(new Helper { Value = reading.Count }.Scaled(), (float)reading.Size)];
        entries.Add(entries[0]);
        return Shared.Show(entries[1]);
    }
}
