$xlwings

Private Declare PtrSafe Function LoadLibrary Lib "kernel32" Alias "LoadLibraryA" (ByVal fileName As String) As LongPtr

Private xlaicCommandLine As String
Private xlaicStarts As Long
' Why Python did not start. It is kept, because each new attempt can hold Excel for two minutes.
Private xlaicFailure As String

' One call of a Python function. No workbook is passed, because xlwings would look in it for code.
$scope Function XlaicAsk(ByVal functionName As String, ByVal arguments As Variant) As Variant
    Dim python As Variant
    XlaicAsk = CVErr(xlErrValue)
    On Error GoTo Failed
    If XlaicConnect(python) Then XlaicAsk = python.CallUDF("$functions", (functionName), (arguments))
Failed:
End Function

' Starts Python afresh. Gives the reason if that fails, and empty text if not.
$scope Function XlaicReconnect() As String
    Dim python As Variant
    If xlaicCommandLine <> "" Then XLPyDLLActivateAuto python, xlaicCommandLine, -1
    xlaicCommandLine = ""
    xlaicFailure = ""
    XlaicReconnect = XlaicWhyNotConnected()
End Function

' Starts Python if it is not running. Gives the reason if that fails, and empty text if not.
$scope Function XlaicWhyNotConnected() As String
    Dim python As Variant
    If Not XlaicConnect(python) Then XlaicWhyNotConnected = xlaicFailure
End Function

Private Function XlaicConnect(ByRef python As Variant) As Boolean
    If xlaicFailure <> "" Then Exit Function
    On Error GoTo Failed
    If xlaicCommandLine = "" Then XlaicPrepare
    If xlaicFailure = "" Then
        If XLPyDLLActivateAuto(python, xlaicCommandLine, 1) <> 0 Then xlaicFailure = "Python did not start. " & python
    End If
    XlaicConnect = (xlaicFailure = "")
    Exit Function
Failed:
    xlaicFailure = "Python did not start. " & Err.Description
End Function

' Both paths are full ones from the user's own registry. Excel's current folder is often a workbook's, so nothing,
' not even cmd.exe, is started or loaded by its bare name.
Private Sub XlaicPrepare()
    Dim interpreter As String, library As String
    interpreter = GetSetting("$application", "$section", "$interpreter", "")
    library = GetSetting("$application", "$section", "$libraries", "")
    If interpreter = "" Or library = "" Then
        xlaicFailure = "No Python is recorded for this user. Run: xlaic install excel"
    ElseIf LoadLibrary(library & "\" & XLWINGS_DLL) = 0 Then
        xlaicFailure = XLWINGS_DLL & " could not be loaded from " & library & "."
    Else
        ' A new command line gets a new class id. COM may still lead the old one to a Python that has ended.
        xlaicStarts = xlaicStarts + 1
        xlaicCommandLine = """" & interpreter & """ $server_arguments " & xlaicStarts
    End If
End Sub
