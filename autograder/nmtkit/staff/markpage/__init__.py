"""The local page of `nmtkit mark`, on which the staff mark answers and price unnamed faults.

marker     one marker's progress, and saving their marks
comments   the comments to use again, and their keys
app        the page's addresses
server     serving it on this computer only
worklist   what there is to mark
sheet      empty rows, for marking in a spreadsheet
"""
