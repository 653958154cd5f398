$wrappers

Public Sub XlaicRegisterHelp()
$help
End Sub

' Run this from the Macro dialog to try again after Python did not start, and to learn why it did not.
Public Sub XlaicRestart()
    Dim failure As String
    failure = ${owner}XlaicReconnect()
    If failure = "" Then
        Application.CalculateFull
    Else
        MsgBox failure & vbNewLine & vbNewLine & "For the fix, run: xlaic doctor", vbExclamation, "xlaic"
    End If
End Sub

Private Sub XlaicDescribe(ByVal functionName As String, ByVal summary As String, ByVal details As Variant)
    Application.MacroOptions Macro:="'" & Replace(ThisWorkbook.Name, "'", "''") & "'!" & functionName, _
        Description:=summary, Category:="xlaic", ArgumentDescriptions:=details
End Sub

' An argument as plain values. Value2 ignores date and currency formats, which would change a number's type or round it.
Private Function XlaicValues(ByVal keepShape As Boolean, Optional ByVal given As Variant) As Variant
    If IsMissing(given) Then
        XlaicValues = Empty
    ElseIf Not IsObject(given) Then
        XlaicValues = given
    ElseIf given.Areas.Count > 1 Then
        XlaicValues = CVErr(xlErrRef)  ' Value2 would give the first area and drop the rest
    Else
        XlaicValues = XlaicFilledPart(given, keepShape).Value2
    End If
End Function

' A range without its empty tail. One that shapes the result is cut only if it runs to the edge of the sheet.
Private Function XlaicFilledPart(ByVal block As Range, ByVal keepShape As Boolean) As Range
    Dim high As Long, wide As Long, low As Long, middle As Long, used As Range
    Set XlaicFilledPart = block
    If block.CountLarge <= 1000 Then Exit Function
    high = block.Rows.Count
    wide = block.Columns.Count
    If keepShape Then
        If block.Row + high <= block.Worksheet.Rows.Count And block.Column + wide <= block.Worksheet.Columns.Count Then
            Exit Function
        End If
    End If
    Set used = block.Worksheet.UsedRange
    high = XlaicWithin(used.Row + used.Rows.Count - block.Row, high)
    wide = XlaicWithin(used.Column + used.Columns.Count - block.Column, wide)
    ' Formats and other columns stretch the used range, so search it. End and Find would pass over hidden rows.
    low = 1
    Do While low < high
        middle = (low + high) \ 2
        If Application.WorksheetFunction.CountA(block.Cells(middle + 1, 1).Resize(high - middle, wide)) > 0 Then
            low = middle + 1
        Else
            high = middle
        End If
    Loop
    Set XlaicFilledPart = block.Resize(high, wide)
End Function

Private Function XlaicWithin(ByVal wanted As Long, ByVal most As Long) As Long
    XlaicWithin = wanted
    If wanted > most Then XlaicWithin = most
    If wanted < 1 Then XlaicWithin = 1
End Function

' Python sends one value, or a list: the height, the width, then the values row by row.
Private Function XlaicResult(ByVal reply As Variant) As Variant
    Dim grid() As Variant, r As Long, c As Long, position As Long
    If Not IsArray(reply) Then
        XlaicResult = XlaicCell(reply)
        Exit Function
    End If
    position = LBound(reply)
    ReDim grid(1 To reply(position), 1 To reply(position + 1))
    position = position + 2
    For r = 1 To UBound(grid, 1)
        For c = 1 To UBound(grid, 2)
            grid(r, c) = XlaicCell(reply(position))
            position = position + 1
        Next c
    Next r
    XlaicResult = grid
End Function

' Python cannot send an error value, so it sends the error's number as a Long. Every true number is a Double.
Private Function XlaicCell(ByVal sent As Variant) As Variant
    If VarType(sent) = vbLong Then
        XlaicCell = CVErr(sent)
    Else
        XlaicCell = sent
    End If
End Function
