// Types that the runtime refuses to load, and a class that overrides its own method.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly extern System.Console { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly Refused {}
.typedef method void [System.Console]System.Console::WriteLine(string) as Say

.class explicit sealed Forged extends [System.Runtime]System.ValueType
{
  .field [0] public int64 Number
  .field [0] public string Text
}
.class explicit ForgedClass extends [System.Runtime]System.Object
{
  .field [4] public int32 Number
  .field [0] public string Text
}
.class explicit sealed Generic`1<T> extends [System.Runtime]System.ValueType { .field [0] public int32 Number }
.class sequential sealed HoldsByref extends [System.Runtime]System.ValueType { .field public int32& Target }
.class sequential sealed HoldsForged extends [System.Runtime]System.ValueType { .field public valuetype Forged Inner }
.class Automatic extends [System.Runtime]System.Object { .field public int32 First }
.class sequential AfterAutomatic extends Automatic { .field public int32 Number }

.class Replaces extends [System.Runtime]System.Object
{
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
  .method public virtual newslot instance string Declared() { ldstr "declared" ret }
  .method public virtual newslot instance string Replacement() { .override Replaces::Declared ldstr "replacement" ret }
}

.class abstract sealed Program extends [System.Runtime]System.Object
{
  .method static void Overlap() { .locals init (valuetype Forged it) ldstr "ran" call Say ldloca it ldfld string Forged::Text pop ret }
  .method static void InClass() { ldstr "ran" call Say ldnull isinst ForgedClass pop ret }
  .method static void InGeneric() { ldstr "ran" call Say sizeof valuetype Generic`1<int32> pop ret }
  .method static void Byref() { ldstr "ran" call Say sizeof HoldsByref pop ret }
  .method static void Nested() { ldstr "ran" call Say sizeof HoldsForged pop ret }
  .method static void Subclass() { ldstr "ran" call Say ldnull isinst AfterAutomatic pop ret }
  .method static void PlainCall() { newobj instance void Replaces::.ctor() call instance string Replaces::Declared() call Say ret }
  .method static void Inlines() { ldstr "begun" call Say call void Program::Small() ret }
  .method static void Small() { sizeof Forged pop ret }

  .method static void Try(string name)
  {
    .try {
      ldstr "Program" call class [System.Runtime]System.Type [System.Runtime]System.Type::GetType(string)
      ldarg.0 ldc.i4 40
      call instance class [System.Runtime]System.Reflection.MethodInfo [System.Runtime]System.Type::GetMethod(string, valuetype [System.Runtime]System.Reflection.BindingFlags)
      ldnull ldnull callvirt instance object [System.Runtime]System.Reflection.MethodBase::Invoke(object, object[])
      pop leave done
    } catch [System.Runtime]System.Exception {
      callvirt instance class [System.Runtime]System.Exception [System.Runtime]System.Exception::GetBaseException()
      callvirt instance class [System.Runtime]System.Type [System.Runtime]System.Object::GetType()
      callvirt instance string [System.Runtime]System.Object::ToString() call Say leave done
    }
  done: ret
  }

  .method static void Main()
  {
    .entrypoint
    ldstr "Overlap" call void Program::Try(string)
    ldstr "InClass" call void Program::Try(string)
    ldstr "InGeneric" call void Program::Try(string)
    ldstr "Byref" call void Program::Try(string)
    ldstr "Nested" call void Program::Try(string)
    ldstr "Subclass" call void Program::Try(string)
    ldstr "Inlines" call void Program::Try(string)
    ldstr "PlainCall" call void Program::Try(string)
    ret
  }
}
