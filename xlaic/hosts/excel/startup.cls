
Private Sub Workbook_Open()
    Set xlaicExcel = Application
    XlaicOfferHelp
End Sub

Private Sub xlaicExcel_WorkbookActivate(ByVal Wb As Workbook)
    XlaicOfferHelp
End Sub

' Excel takes no help text until a workbook is showing, and add-ins open before any does.
Private Sub XlaicOfferHelp()
    On Error GoTo NotYet
    XlaicRegisterHelp
    Set xlaicExcel = Nothing
NotYet:
End Sub
