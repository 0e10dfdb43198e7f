// A library of which each plug-in brings its own build.
public struct Helper
{
#if SECOND
    public long Padding;
#endif
    public int Value;

    public int Scaled() =>
#if SECOND
        Value * 100;
#else
        Value * 10;
#endif
}
