' Binds one workbook's calls to this add-in. A call that another program wrote is bound only once it is entered again,
' and one that Excel saved is tied to the add-in's path on that PC.

Private Const ROWS_AT_ONCE As Long = 100
Private Const LONGEST_LIST As Long = 150  ' a message box holds about 1,000 characters
Private Const NO_SUCH_PROPERTY As Long = 438
Private Const USER_INTERRUPT As Long = 18

Private book As Workbook
Private reader As XlaicReader
Private wasAsked As Boolean
Private isLinked As Boolean  ' to this very file, so a plain call is taken to be bound
Private linksElsewhere As Collection  ' to the add-in of another PC
Private mayHaveNamesakes As Boolean  ' VBA cannot see which functions other macros define

' What was left unbound, by its remedy.
Private onProtectedSheets As String, inDoubt As String, toEnterByHand As String
Private unreadSheets As String
Private isUnfinished As Boolean
Private failure As String  ' why Python did not start

' Gives what the user must still do, or empty text.
Public Function Bind(ByVal target As Workbook, ByVal asked As Boolean) As String
    Dim wasSaved As Boolean, hadEvents As Boolean, hadAlerts As Boolean, cancelKey As Long
    Set book = target
    Set reader = New XlaicReader
    wasAsked = asked
    wasSaved = book.Saved
    hadEvents = Application.EnableEvents
    hadAlerts = Application.DisplayAlerts
    cancelKey = Application.EnableCancelKey

    On Error GoTo Restore
    Application.EnableCancelKey = xlErrorHandler  ' Esc stops the work, and the settings are still put back
    Application.EnableEvents = False  ' the workbook's own macros must not take this for the user's editing
    Application.DisplayAlerts = False
    BindCalls
Restore:
    Application.EnableCancelKey = xlDisabled
    If wasSaved And Not book.Saved Then book.Saved = True  ' the next opening would do the same again
    Application.DisplayAlerts = hadAlerts
    Application.EnableEvents = hadEvents
    Application.EnableCancelKey = cancelKey
    Bind = Advice()
End Function

Private Sub BindCalls()
    Dim places As Collection
    mayHaveNamesakes = book.HasVBProject
    ReadLinks
    If Not (wasAsked Or linksElsewhere.Count > 0) Then
        If Candidates(False).Count = 0 Then Exit Sub
    End If
    isUnfinished = True
    If linksElsewhere.Count > 0 Then
        If Not Connected() Then Exit Sub
        FollowLinks
    End If
    reader.Taken = TakenNames()
    Set places = Unbound(Candidates(True))
    If places.Count > 0 Or wasAsked Or linksElsewhere.Count > 0 Then onProtectedSheets = unreadSheets
    isUnfinished = (places.Count > 0)
    If Not isUnfinished Then Exit Sub
    If Connected() Then EnterAll places
End Sub

' A call that is bound is calculated at once. Without Python, an error would take the place of its stored result.
Private Function Connected() As Boolean
    failure = ThisWorkbook.XlaicWhyNotConnected()
    Connected = (failure = "")
End Function

Private Sub ReadLinks()
    Dim links As Variant, link As Variant
    Set linksElsewhere = New Collection
    links = book.LinkSources(xlExcelLinks)
    If Not IsArray(links) Then Exit Sub
    For Each link In links
        If StrComp(link, ThisWorkbook.FullName, vbTextCompare) = 0 Then
            isLinked = True
        ElseIf reader.IsAddIn(link) Then
            linksElsewhere.Add link
        ElseIf LCase(link) Like "*.xla" Or LCase(link) Like "*.xlam" Then
            mayHaveNamesakes = True
        End If
    Next link
End Sub

' ChangeLink edits no formula's text, and leaves no link behind.
Private Sub FollowLinks()
    Dim link As Variant
    For Each link In linksElsewhere
        If Relinked(link) Then isLinked = True
    Next link
End Sub

Private Function Relinked(ByVal link As String) As Boolean
    On Error GoTo Failed
    book.ChangeLink link, ThisWorkbook.FullName, xlLinkTypeExcelLinks
    Relinked = True
Failed:
    If Err.Number = USER_INTERRUPT Then Err.Raise USER_INTERRUPT  ' Esc arrives as an error, and must reach Bind
End Function

' The functions whose names the workbook has given to a name or a table, or an XLL has registered.
Private Function TakenNames() As String
    Dim entry As Variant, word As String, kind As String, found As String
    For Each entry In book.Names
        word = Mid(entry.Name, InStrRev(entry.Name, "!") + 1)
        If reader.IsFunction(word) Then found = found & "|" & UCase(word) & "|"
    Next entry
    For Each entry In reader.FunctionNames()
        kind = TypeName(book.Worksheets(1).Evaluate((entry)))  ' an XLL's function gives its register ID
        If kind = "Range" Or kind = "Double" Then found = found & "|" & entry & "|"
    Next entry
    TakenNames = found
End Function

' The names and cells that may hold a call. Find would change the user's search settings and pass over filtered rows.
Private Function Candidates(ByVal everyRow As Boolean) As Collection
    Dim found As Collection, entry As Object, sheet As Object
    Set found = New Collection
    For Each entry In book.Names
        If reader.MayCall(FormulaOf(entry)) Then found.Add entry
    Next entry
    unreadSheets = ""
    For Each sheet In book.Worksheets
        If Not ReadSheet(sheet, everyRow, found) Then AddTo unreadSheets, sheet.Name
    Next sheet
    Set Candidates = found
End Function

' Fails where protection hides formulas. Without everyRow, only the two ends of each tall block are read.
Private Function ReadSheet(ByVal sheet As Worksheet, ByVal everyRow As Boolean, ByVal found As Collection) As Boolean
    Dim block As Range, done As Long, high As Long
    On Error GoTo Failed
    If Not HasFormulas(sheet) Then
        ReadSheet = True
        Exit Function
    End If
    For Each block In FormulaCells(sheet).Areas
        high = block.Rows.Count
        For done = 0 To high - 1 Step ROWS_AT_ONCE
            If everyRow Or done = 0 Or high - done < 2 * ROWS_AT_ONCE Then
                ReadRows block.Rows(done + 1).Resize(IIf(high - done < ROWS_AT_ONCE, high - done, ROWS_AT_ONCE)), found
            End If
        Next done
    Next block
    ReadSheet = True
Failed:
    If Err.Number = USER_INTERRUPT Then Err.Raise USER_INTERRUPT  ' Esc arrives as an error, and must reach Bind
End Function

Private Function HasFormulas(ByVal sheet As Worksheet) As Boolean
    Dim answer As Variant
    answer = sheet.UsedRange.HasFormula
    HasFormulas = IIf(IsNull(answer), True, answer)  ' Null stands for a mix
End Function

Private Function FormulaCells(ByVal sheet As Worksheet) As Range
    Set FormulaCells = sheet.UsedRange
    On Error Resume Next  ' protection may refuse it
    Set FormulaCells = sheet.UsedRange.SpecialCells(xlCellTypeFormulas)
End Function

Private Sub ReadRows(ByVal block As Range, ByVal found As Collection)
    Dim formulas As Variant, r As Long, c As Long
    formulas = block.Formula
    If Not IsArray(formulas) Then
        If reader.MayCall(formulas) Then found.Add block.Cells(1, 1)
        Exit Sub
    End If
    For r = 1 To UBound(formulas, 1)
        For c = 1 To UBound(formulas, 2)
            If reader.MayCall(formulas(r, c)) Then found.Add block.Cells(r, c)
        Next c
    Next r
End Sub

Private Function Unbound(ByVal places As Collection) As Collection
    Dim found As Collection, place As Object
    Set found = New Collection
    For Each place In places
        If IsUnbound(place) Then found.Add place
    Next place
    Set Unbound = found
End Function

' A plain call looks the same whether it is bound here, bound to a namesake or not bound at all.
Private Function IsUnbound(ByVal place As Object) As Boolean
    If IsCell(place) Then
        If Not place.HasFormula Then Exit Function
        If BlockOf(place).Cells(1, 1).Address <> place.Address Then Exit Function
    End If
    reader.Scan FormulaOf(place)
    If Not reader.HasCall Then Exit Function
    IsUnbound = True
    If wasAsked Or reader.HasPrefix Or Not (isLinked Or mayHaveNamesakes) Then Exit Function
    IsUnbound = ShowsNameError(place)
End Function

Private Function ShowsNameError(ByVal place As Object) As Boolean
    If Not IsCell(place) Then Exit Function
    If IsError(place.Value2) Then ShowsNameError = (CStr(place.Value2) = CStr(CVErr(xlErrName)))
End Function

Private Sub EnterAll(ByVal places As Collection)
    Dim place As Object, mode As Long, filledTables As Boolean, grewTables As Boolean
    mode = Application.Calculation
    filledTables = Application.AutoCorrect.AutoFillFormulasInLists
    grewTables = Application.AutoCorrect.AutoExpandListRange

    On Error GoTo Restore
    Application.EnableCancelKey = xlDisabled  ' Esc could leave a cell without its format
    Application.Calculation = xlCalculationManual  ' or each entry would calculate all that depends on it
    Application.AutoCorrect.AutoFillFormulasInLists = False
    Application.AutoCorrect.AutoExpandListRange = False
    For Each place In places
        If IsProtected(place) Then
            AddTo onProtectedSheets, place.Worksheet.Name
        ElseIf mayHaveNamesakes And Not wasAsked Then
            AddTo inDoubt, Label(place)
        ElseIf Not Entered(place) Then
            AddTo toEnterByHand, Label(place)
        End If
    Next place
    isUnfinished = False
Restore:
    Application.AutoCorrect.AutoExpandListRange = grewTables
    Application.AutoCorrect.AutoFillFormulasInLists = filledTables
    Application.Calculation = mode
End Sub

Private Function Entered(ByVal place As Object) As Boolean
    On Error GoTo Failed
    reader.Scan FormulaOf(place)
    If reader.IsRisky Then Exit Function
    If IsCell(place) Then
        Entered = EnteredKeepingFormats(BlockOf(place), reader.Plain)
    Else
        place.RefersToR1C1 = reader.Plain
        Entered = True
    End If
Failed:
End Function

' A cell formatted as text would keep the formula as text, and a General one may take the format of a precedent.
Private Function EnteredKeepingFormats(ByVal block As Range, ByVal formula As String) As Boolean
    Dim formats() As String, i As Long
    ReDim formats(1 To block.Count)
    For i = 1 To block.Count
        formats(i) = block.Cells(i).NumberFormat
        If formats(i) = "@" Then block.Cells(i).NumberFormat = "General"
    Next i
    EnteredKeepingFormats = Written(block, formula)
    For i = 1 To block.Count
        If block.Cells(i).NumberFormat <> formats(i) Then block.Cells(i).NumberFormat = formats(i)
    Next i
End Function

' FormulaArray refuses more than 255 characters, and then changes nothing.
Private Function Written(ByVal block As Object, ByVal formula As String) As Boolean
    On Error GoTo Failed
    If block.HasArray Then
        block.FormulaArray = formula
    ElseIf HasFormula2(block) Then
        block.Formula2 = formula
    Else
        block.Formula = formula
    End If
    Written = True
Failed:
End Function

' The text that Entered can give back with its meaning. Formula2 shows each implicit intersection as @, and lets the
' rest spill. A name's A1 text would depend on the active cell.
Private Function FormulaOf(ByVal place As Object) As String
    On Error Resume Next  ' a damaged name has no text
    If Not IsCell(place) Then
        FormulaOf = place.RefersToR1C1
    ElseIf HasFormula2(place) And Not place.HasArray Then
        FormulaOf = place.Formula2
    Else
        FormulaOf = place.Formula
    End If
End Function

' Excel 2019 and earlier have none.
Private Function HasFormula2(ByVal cell As Object) As Boolean
    Dim formula As String
    On Error Resume Next
    formula = cell.Formula2
    HasFormula2 = (Err.Number <> NO_SUCH_PROPERTY)
End Function

Private Function IsCell(ByVal place As Object) As Boolean
    IsCell = (TypeName(place) = "Range")
End Function

Private Function IsProtected(ByVal place As Object) As Boolean
    If IsCell(place) Then IsProtected = place.Worksheet.ProtectContents
End Function

Private Function BlockOf(ByVal cell As Range) As Range
    Set BlockOf = cell
    If cell.HasArray Then Set BlockOf = cell.CurrentArray
End Function

Private Function Label(ByVal place As Object) As String
    If IsCell(place) Then
        Label = place.Worksheet.Name & "!" & place.Address(False, False)
    Else
        Label = "the name " & place.Name
    End If
End Function

Private Sub AddTo(ByRef list As String, ByVal item As String)
    If InStr(list & ", ", ", " & item & ", ") > 0 Or Right(list, 3) = "..." Then Exit Sub
    list = list & ", " & IIf(Len(list) < LONGEST_LIST, item, "...")
End Sub

Private Function Advice() As String
    Const RUN_AGAIN As String = "press Alt+F8, type XlaicBind and click Run"
    Advice = Paragraph("Unprotect these sheets, " & RUN_AGAIN & ", then protect them again", onProtectedSheets) _
        & Paragraph("This workbook has macros, or uses another add-in. If neither has functions with xlaic's names, " _
        & RUN_AGAIN & ". The calls are in", inDoubt) _
        & Paragraph("Enter these again by hand, with nothing before the function's name", toEnterByHand)
    If failure <> "" Then
        Advice = vbNewLine & vbNewLine & failure & vbNewLine & vbNewLine & "The formulas were left as they are, with " _
            & "their stored results. For the fix, run: xlaic doctor. Then run XlaicRestart, and " & RUN_AGAIN
    ElseIf isUnfinished Then
        Advice = Advice & vbNewLine & vbNewLine & "An error stopped the work, or Esc did. To retry, " & RUN_AGAIN
    End If
End Function

Private Function Paragraph(ByVal remedy As String, ByVal list As String) As String
    If list <> "" Then Paragraph = vbNewLine & vbNewLine & remedy & ": " & Mid(list, 3)
End Function
