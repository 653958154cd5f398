' Finds the calls to xlaic in the text of a formula.

Private Const FUNCTION_NAMES As String = "$names"
Private Const DELIMITERS As String = " +-*/^&=<>,;(){}%@#" & vbCr & vbLf & vbTab

' Function names that mean something else in this workbook, each between bars.
Public Taken As String

' What Scan found.
Public Plain As String  ' the formula, with each call under its plain name
Public HasCall As Boolean
Public HasPrefix As Boolean
Public IsRisky As Boolean  ' entering Plain might do more than bind the calls

Private takenHere As String

Public Function FunctionNames() As Variant
    FunctionNames = Split(FUNCTION_NAMES, "|")
End Function

Public Function IsFunction(ByVal word As String) As Boolean
    IsFunction = InStr("|" & FUNCTION_NAMES & "|", "|" & UCase(word) & "|") > 0
End Function

' Whether a path names this add-in, in any folder of any PC.
Public Function IsAddIn(ByVal path As String) As Boolean
    path = Replace(path, "/", "\")
    IsAddIn = StrComp(Mid(path, InStrRev(path, "\") + 1), ThisWorkbook.Name, vbTextCompare) = 0
End Function

' A quick test that passes over nearly every other formula: one of the names, whole, and then a bracket.
Public Function MayCall(ByVal formula As String) As Boolean
    Dim entry As Variant
    formula = UCase(formula)
    If Not ($stems) Then Exit Function
    For Each entry In FunctionNames()
        If InStr(formula, entry & "(") > 0 Then MayCall = (" " & formula) Like "*[!A-Z0-9_]" & entry & "(*"
        If MayCall Then Exit Function
    Next entry
End Function

Public Sub Scan(ByVal formula As String)
    Dim start As Long, finish As Long, delimiter As String
    Plain = ""
    HasCall = False
    HasPrefix = False
    IsRisky = False
    takenHere = Taken
    start = 1
    Do While start <= Len(formula)
        finish = WordEnd(formula, start)
        delimiter = Mid(formula, finish, 1)
        Plain = Plain & PlainWord(Mid(formula, start, finish - start), delimiter = "(") & delimiter
        start = finish + 1
    Loop
End Sub

' The position of the next delimiter that is not in text, a quoted sheet name or a table's brackets.
Private Function WordEnd(ByRef formula As String, ByVal position As Long) As Long
    Dim letter As String, quote As String, depth As Long
    Do While position <= Len(formula)
        letter = Mid(formula, position, 1)
        If quote <> "" Then
            If letter = quote Then quote = ""
        ElseIf letter = "[" Then
            depth = depth + 1
        ElseIf depth > 0 Then
            If letter = "]" Then depth = depth - 1
            If letter = "'" Then position = position + 1  ' it escapes the next letter of a column's name
        ElseIf letter = """" Or letter = "'" Then
            quote = letter
        ElseIf InStr(DELIMITERS, letter) > 0 Then
            Exit Do
        End If
        position = position + 1
    Loop
    WordEnd = position
End Function

Private Function PlainWord(ByVal word As String, ByVal isCall As Boolean) As String
    Dim owner As String, bare As String
    PlainWord = word
    If word = "" Or Left(word, 1) = """" Then Exit Function
    owner = Left(word, InStrRev(word, "!"))
    If owner <> "" And Not IsAddIn(Unquoted(owner)) Then
        ' Entering a reference to another file or program makes Excel read it again.
        If InStr(owner, "[") + InStr(owner, "\") + InStr(owner, "/") + InStr(owner, "|") > 0 Then IsRisky = True
        Exit Function
    End If
    bare = Without("$libreoffice.", Without("_XLUDF.", UCase(Mid(word, Len(owner) + 1))))
    If Not IsFunction(bare) Then Exit Function

    If Not isCall Then
        takenHere = takenHere & "|" & bare & "|"  ' LET and LAMBDA declare a name before they use it
    ElseIf InStr(takenHere, "|" & bare & "|") > 0 Then
        IsRisky = True
        If Len(bare) < Len(word) Then NoteCall True
    Else
        NoteCall Len(bare) < Len(word)
        PlainWord = bare
    End If
End Function

Private Sub NoteCall(ByVal isPrefixed As Boolean)
    HasCall = True
    If isPrefixed Then HasPrefix = True
End Sub

' The path in 'path'! or path!
Private Function Unquoted(ByVal owner As String) As String
    If owner Like "'*'!" Then
        Unquoted = Replace(Mid(owner, 2, Len(owner) - 3), "''", "'")
    ElseIf owner <> "" Then
        Unquoted = Left(owner, Len(owner) - 1)
    End If
End Function

Private Function Without(ByVal prefix As String, ByVal word As String) As String
    Without = word
    If Left(word, Len(prefix)) = prefix Then Without = Mid(word, Len(prefix) + 1)
End Function
