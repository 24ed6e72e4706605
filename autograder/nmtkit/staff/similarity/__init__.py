"""`nmtkit similar`: which submissions share code that the rest of the class does not have.

sources        the code to compare: the class, the kit's solutions, earlier terms, the template
fingerprints   code as a set of short passages, without its names and layout
ranking        how alike two programs are, measured against the class
shading        the lines that both programs have
output         similar.csv and similar.html
staleness      whether those are out of date, and the report's link
"""
