' What the Visual Basic compiler makes of its checked arithmetic, error handling and late binding.
Imports System
Imports Microsoft.VisualBasic

Module Program
    Structure Entry
        Public Name As String
        Public Amount As Decimal
    End Structure

    Function Resumed(divisor As Integer) As String
        Dim total As Short = 30000
        On Error Resume Next
        total = CShort(total \ divisor)
        total += total
        Return total & " " & Err.Number
    End Function

    Function Filtered(number As Double) As String
        Try
            Return CStr(CByte(number))
        Catch failure As OverflowException When number > 0
            Return "too large"
        Catch
            Return "too small"
        End Try
    End Function

    Function NextTicket() As Integer
        Static ticket As Integer = 40
        ticket += 1
        Return ticket
    End Function

    Sub Bump(ByRef amount As Decimal, Optional by As Decimal = 0.25D)
        amount += by
    End Sub

    Sub Main()
        Console.WriteLine(Resumed(0) & ", " & Resumed(1) & ", " & Resumed(4))
        For number As Double = -100.5 To 400 Step 101
            Console.WriteLine(Filtered(number))
        Next
        Dim entries(1) As Entry
        ReDim Preserve entries(3)
        With entries(2)
            .Name = "third"
            Bump(.Amount)
        End With
        Dim grid(2, 3) As Long
        grid(2, 3) = CLng(2 ^ 40) Mod 1000 + NextTicket() + NextTicket()
        Dim late As Object = entries(2).Name
        Select Case entries(2).Name
            Case "a" To "m" : Console.WriteLine("early")
            Case Else : Console.WriteLine(late.Length + entries(2).Amount + grid(2, 3))
        End Select
    End Sub
End Module
