"""From records in cells to a judged and priced set of loss models. The command, the functions and Python share it."""
