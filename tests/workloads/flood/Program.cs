// flood COUNT: writes that many EventSource events from two threads, as a chatty server does.
using System.Diagnostics.Tracing;
using System.Threading.Tasks;

int count = int.Parse(args[0]);
Parallel.For(0, 2, thread =>
{
    for (int number = 0; number < count / 2; number++)
        Requests.Log.Served(number, "/orders/pending?customer=northwind&page=3", 200);
});

[EventSource(Name = "Flood")]
sealed class Requests : EventSource
{
    public static readonly Requests Log = new();

    [Event(1)]
    public void Served(int number, string path, int status) => WriteEvent(1, number, path, status);
}
