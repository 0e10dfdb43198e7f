// What the hub overrides and inlines.
public class Middle { public virtual int Take(Overridden.Thing? thing) => 0; }
public interface IMiddle { int Take(Implemented.Thing? thing); }

public static class Small
{
    public static int Make() => new Inlined.Thing().Size();
}
