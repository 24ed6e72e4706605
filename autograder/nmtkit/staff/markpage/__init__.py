"""The local page of `nmtkit mark`, on which the staff mark answers and price unnamed faults.

marker     one marker's progress, and saving their marks
comments   the comments to use again, and their keys
app        the page's addresses
server     serving it on this computer only
console    the progress, for the terminal
"""
