// Prints the frames of exceptions. A line that should appear is marked with the case's name.
using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;

static class Program
{
    static int[]? numbers = new int[2];

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail<T>(string how)
    {
        int size = how.Length;
        if (how == "thrown")
            throw new InvalidOperationException(typeof(T).Name); // thrown
        if (how == "null")
            numbers = null;
        numbers![0] = size; // null
        if (how == "range")
            numbers[size] = 1; // range
        if (how == "overflow")
            numbers[1] = checked(int.MaxValue + size); // overflow
        numbers[1] = 1 / (size - 4); // zero
    }

    sealed class Node
    {
        public int Number;
        public Guid Key;
    }

    // In each of these statements, the very first instruction is the one that faults.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Touch(Node? read, Node? written, Node? cleared, Node? addressed, int sum)
    {
        sum *= 3;
        sum += read!.Number; // read
        written!.Number = sum; // written
        cleared!.Key = default; // cleared
        ref int number = ref addressed!.Number; // addressed
        addressed.Number = sum;
        return number;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Through(string how)
    {
        numbers = new int[2];
        Node? Unless(string which) => how == which ? null : new Node();
        Touch(Unless("read"), Unless("written"), Unless("cleared"), Unless("addressed"), 1); // read written cleared addressed
        try
        {
            if (how != "handler")
                Fail<string>(how); // thrown null range overflow zero
        } // handler: the finally is called from here
        finally
        {
            if (how == "handler")
                throw new FormatException(); // handler
        }
    }

    static void Main()
    {
        foreach (string how in "thrown null range overflow zero handler read written cleared addressed".Split(' '))
            try
            {
                Through(how); // thrown null range overflow zero handler read written cleared addressed
            }
            catch (Exception failure)
            {
                var lines = new StackTrace(failure, true).GetFrames().Select(frame => frame.GetFileLineNumber());
                Console.WriteLine($"{how} {string.Join(" ", lines.Where(line => line > 0))}");
            }
    }
}
