// What a host and its plug-ins share.
public interface IPlugin
{
    string Describe(Reading reading);
}

public record struct Reading(int Count, double Size);

public static class Shared
{
    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    public static string Show<T>(T value) => $"<{value}>";
}
