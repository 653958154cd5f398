"""From cells to what they mean. A reader describes, and accounts for each row and column; the rules decide."""
