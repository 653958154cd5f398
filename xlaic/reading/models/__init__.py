"""The one reader of a table of models, behind the functions in every host, `xlaic check` and `xlaic.compare`.

`ranges` finds the header of a range, as `detection` does on a whole sheet, and `headers` reads it. `assembly` then
builds the table: `labels` chooses the column that names the models, `body` tells the models from the other rows,
`roles` settles doubtful columns by what they hold, and `sets` parts the rows. `account` says what was done.
"""

from xlaic.reading.models.ranges import read_table

__all__ = ["read_table"]
