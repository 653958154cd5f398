"""What the four workbooks show. Each passes its inputs to one array call, and its cells only copy the answer.

`inputs` reads the call's settings, a module for each workbook fills a `Display`, and `layout` makes that an array.
The reader and the engine judge. `compare`, `segments` and what they import need only the standard library.
"""
