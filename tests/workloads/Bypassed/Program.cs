// A method that asks to stay out of precompiled code, and a twin that does not.
using System;

namespace System.Runtime
{
    sealed class BypassReadyToRunAttribute : Attribute;
}

static class Program
{
    [System.Runtime.BypassReadyToRun]
    static int Marked(int number) => number * 3;

    static int Plain(int number) => number * 5;

    static void Main(string[] arguments) => Console.Write(Marked(arguments.Length + 1) + Plain(2));
}
