"""What is to be fitted and priced: the records that the rules let through, the candidates, layers and options."""
