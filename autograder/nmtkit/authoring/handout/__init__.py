"""Make what students get: lesson.md + solutions + public checks -> `otter assign` -> handout.zip

markup, lesson, links            a lesson's text -> the master notebook that Otter reads
exercises, stubs, public_checks  the cells of one exercise in it
notebooks                        the master notebook -> the blank one, and its test files
contents, translator             all the files of the handout
secrets                          what must never be among them
filling, preview                 a solved notebook, and running it
verification, solved_run         what `nmtkit build` proves before it writes
source, texts                    an author's files, and the kit's templates
"""
