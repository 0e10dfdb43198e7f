// IL that C# does not emit.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly extern System.Console { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly Opcodes {}
.typedef method void [System.Console]System.Console::WriteLine(int64) as Long
.typedef method void [System.Console]System.Console::WriteLine(int32) as Int
.typedef method void [System.Console]System.Console::WriteLine(float64) as Real
.typedef method void [System.Console]System.Console::WriteLine(object) as Object

.class sequential sealed Pair extends [System.Runtime]System.ValueType
{
  .field public string Text
  .field public int32 Number
}

.class abstract sealed Program extends [System.Runtime]System.Object
{
  .field static int8 Small

  .method static int32 Opaque(int32 number) noinlining { ldarg.0 ret }
  .method static int8 Narrowed(uint8 number) { ldarg.0 ldc.i4 0x100 add starg.s number ldarg.0 ret }

  // Values stay on the stack across branches and a loop, while the local that they came from changes.
  .method static void StackAcrossBlocks(int32 count)
  {
    .locals init (int32 total)
    ldloc total ldc.i4.1
  again:
    ldloc total ldc.i4.3 add dup stloc total mul
    ldarg count ldc.i4.1 sub dup starg count brtrue again
    call Int call Int
    ldc.i4.1 ldc.i4.2 ldloc total brfalse same
    stloc total ldloc total ldloc total sub sub ldc.i4.7
  same:
    sub call Int
    ldstr "kept" ldloc total switch (one, one, two, one, one)
  one: pop ldnull
  two: call Object
    ret
  }

  .method static void SmallPlaces(int32 number)
  {
    .locals init (int8 tiny, uint16 plain, bool flag, float32 single)
    ldarg.0 stloc tiny ldloc tiny call Int
    ldarg.0 neg stloc plain ldloc plain call Int
    ldloca plain ldind.i1 call Int
    ldloca tiny ldarg.0 not stind.i1 ldloc tiny call Int
    ldarg.0 stloc flag ldloc flag call Int
    ldarg.0 stsfld int8 Program::Small ldsfld int8 Program::Small call Int
    ldarg.0 call int8 Program::Narrowed(uint8) call Int
    ldc.r8 0.1 stloc single ldloc single conv.r8 call Real
    ldloc single ldc.r8 0.1 add call Real
    ldloca single ldind.i4 call Int
    ret
  }

  .method static void NativeIntegers(int32 number)
  {
    .locals init (native int wide, int32 narrow)
    ldarg.0 stloc wide ldloc wide conv.i8 call Long
    ldarg.0 conv.u ldarg.0 add conv.i8 call Long
    ldarg.0 ldloc wide mul conv.i8 call Long
    ldloc wide ldarg.0 ceq call Int
    ldloc wide ldc.i4.s 36 shl stloc narrow ldloc narrow call Int
    ldc.i4.1 ldloc wide shl call Int
    ldarg.0 conv.r.un call Real
    ldarg.0 conv.i8 conv.r.un conv.r4 conv.r8 call Real
    ldarg.0 conv.ovf.i8.un call Long
    ldc.i4.3 newarr [System.Runtime]System.Int64 dup ldc.i4.2 conv.i ldc.i8 -9 stelem.i8
    ldc.i4.2 conv.u ldelem.i8 call Long
    ret
  }

  .method static void Blocks(int32 size)
  {
    .locals init (uint8* bytes, valuetype Pair one, valuetype Pair other, int64 word)
    ldc.i4.s 64 localloc stloc bytes
    ldloc bytes ldc.i4 0x1AB ldarg size initblk
    ldloca word ldloc bytes ldarg size add ldc.i4.3 sub ldc.i4.8 unaligned. 1 cpblk
    ldloc word call Long
    ldloc bytes ldc.i4.1 add volatile. unaligned. 1 ldind.u2 call Int
    ldloca one ldstr "copied" stfld string Pair::Text
    ldloca other ldloca one cpobj Pair
    ldloc other ldloca other initobj Pair dup ldfld string Pair::Text call Object
    box Pair dup unbox Pair ldc.i4.5 stfld int32 Pair::Number
    unbox.any Pair ldfld int32 Pair::Number call Int
    ldloc other ldfld string Pair::Text call Object
    sizeof Pair call Int
    ldarg size ldftn int32 Program::Opaque(int32) calli int32(int32) call Int
    ret
  }

  // A local that only some paths assign is zero on the others, in a handler too.
  .method static void Unassigned(int32 number)
  {
    .locals init (int32 maybe, float64 never, object thing, int32& place, int64 shared)
    ldarg.0 brfalse skip
    ldc.i4.5 stloc maybe ldloca maybe stloc place
  skip:
    ldloc maybe call Int ldloc never call Real ldloc thing call Object
    .try { ldloc place ldind.i4 conv.i8 stloc shared leave done }
    catch [System.Runtime]System.NullReferenceException { pop ldloc shared call Long leave done }
  done:
    ret
  }

  .method static void Clauses(float64 number)
  {
    .locals init (int32 steps)
    .try
    {
      .try
      {
        .try { ldarg.0 ckfinite call Real leave done }
        fault { ldloc steps ldc.i4.s 10 mul ldc.i4.1 add stloc steps endfault }
      }
      filter { pop ldloc steps ldc.i4.2 add stloc steps ldarg.0 ldc.r8 0.0 cgt endfilter }
      { callvirt instance class [System.Runtime]System.Type [System.Runtime]System.Object::GetType() call Object
        ldstr "not an exception" throw }
    }
    catch [System.Runtime]System.ArithmeticException { pop ldc.i4.m1 call Int leave done }
    catch [System.Runtime]System.Object { call Object leave done }
  done:
    .try { leave empty } finally { ldloc steps call Int endfinally }
  empty:
    ret
  }

  // A loop with two ways in, and code that nothing reaches.
  .method static void Tangled(int32 count)
  {
    .locals init (int32 total)
    ldarg.0 ldc.i4.1 and brtrue second
  first:
    ldloc total ldc.i4.3 mul stloc total
  second:
    ldloc total ldarg.0 add stloc total
    ldarg.0 ldc.i4.1 sub dup starg count ldc.i4.0 bgt first
    br done
    ldnull throw
  done:
    ldloc total call Int
    ret
  }

  .method static int32 Deep(int32 left)
  {
    ldarg.0 brfalse done
    ldarg.0 ldc.i4.1 sub tail. call int32 Program::Deep(int32) ret
  done:
    ldc.i4.s 42 ret
  }

  // A loop made of tail calls, direct and through a pointer, that carries young objects.
  .method static string Ping(string one, int32 left, string other, float64 sum)
  {
    ldarg left brfalse done
    ldarg other ldarg sum ldc.r8 0.5 add ldarg one ldarg left ldc.i4.1 sub
    tail. call string Program::Pong(string, float64, string, int32) ret
  done:
    ldarg sum call Real
    ldarg one ldarg other tail. call string [System.Runtime]System.String::Concat(string, string) ret
  }

  .method static string Pong(string one, float64 sum, string other, int32 left)
  {
    ldarg left ldc.i4 0xFFF and brtrue same
    ldarg one ldstr "." call string [System.Runtime]System.String::Concat(string, string) starg one
  same:
    ldarg one ldarg left ldarg other ldarg sum ldftn string Program::Ping(string, int32, string, float64)
    tail. calli string(string, int32, string, float64) ret
  }

  // This is left to the JIT, and must still work beside compiled code.
  .method static int32 Jumping(int32 number) { jmp int32 Program::Opaque(int32) }

  .method static void Main()
  {
    .entrypoint
    ldc.i4.3 call void Program::StackAcrossBlocks(int32)
    ldc.i4 0x1234F6 call int32 Program::Opaque(int32) call void Program::SmallPlaces(int32)
    ldc.i4.s -3 call int32 Program::Opaque(int32) call void Program::NativeIntegers(int32)
    ldc.i4.s 21 call int32 Program::Opaque(int32) call void Program::Blocks(int32)
    ldc.i4.0 call void Program::Unassigned(int32)
    ldc.i4.1 call void Program::Unassigned(int32)
    ldc.r8 1.5 call void Program::Clauses(float64)
    ldc.r8 (00 00 00 00 00 00 F0 7F) call void Program::Clauses(float64)
    ldc.r8 (00 00 00 00 00 00 F0 FF) call void Program::Clauses(float64)
    ldc.i4.4 call void Program::Tangled(int32)
    ldc.i4.5 call void Program::Tangled(int32)
#ifndef NATIVE
    ldstr "a" ldc.i4 1000000 ldstr "b" ldc.r8 0.0 call string Program::Ping(string, int32, string, float64) call Object
    ldc.i4 5000000 call int32 Program::Deep(int32) call int32 Program::Jumping(int32) call Int
#endif
    ret
  }
}
