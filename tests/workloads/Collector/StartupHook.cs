// A startup hook that forces collections from a second thread for as long as the program runs, and
// overwrites what they vacate. It writes how many there were to the file that COLLECTOR_REPORT names.
using System;
using System.Threading;

static class StartupHook
{
    static byte[]? garbage;

    public static void Initialize()
    {
        new Thread(Collect) { IsBackground = true }.Start();
        if (Environment.GetEnvironmentVariable("COLLECTOR_REPORT") is string report)
            AppDomain.CurrentDomain.ProcessExit += (_, _) => System.IO.File.WriteAllText(report, GC.CollectionCount(0).ToString());
    }

    static void Collect()
    {
        for (int round = 1; ; round++)
        {
            GC.Collect(round % 64 == 0 ? 2 : round % 2, GCCollectionMode.Forced, blocking: true, compacting: true);
            for (int block = 0; block < 16; block++)
                (garbage = new byte[4000]).AsSpan().Fill(0xDB);
            Thread.SpinWait(round * 37 % 500);
            if (round % 64 == 0)
                Thread.Sleep(1); // or a busy machine might never run the program
        }
    }
}
